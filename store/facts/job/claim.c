#include "facts/job/claim.h"

#include "base/wire.h"
#include "facts/job/span.h"

const struct job_facts no_job_facts = { .numbers = { [0 ... JOB_NUMBERS - 1] = JOB_UNKNOWN } };

/* Bits of the mask that says which fields follow. */
enum { FIRST_NUMBER = 0, FIRST_TEXT = 24 };

#define ONE_EARLIER_LINE ((uint64_t)1 << 32)

static bool is_time(int number)
{
	return number <= JOB_END;
}

/* Most times are whole seconds near the claim's own. */
static void put_time(struct buf *out, int64_t time, int64_t base)
{
	int64_t delta = time - base;

	put_int(out, delta % MICROS ? delta * 2 + 1 : delta / MICROS * 2);
}

static int64_t get_time(struct wire *in, int64_t base)
{
	int64_t coded = get_int(in);
	uint64_t delta = (uint64_t)(coded >> 1);

	return (int64_t)((uint64_t)base + (coded & 1 ? delta : delta * MICROS));
}

static void put_facts(struct buf *out, const struct job_facts *facts, int64_t base)
{
	uint64_t mask = 0;

	for (int i = 0; i < JOB_NUMBERS; i++)
		mask |= (uint64_t)(facts->numbers[i] != JOB_UNKNOWN) << (FIRST_NUMBER + i);
	for (int i = 0; i < JOB_TEXTS; i++)
		mask |= (uint64_t)(facts->texts[i].len > 0) << (FIRST_TEXT + i);
	if (!mask && !facts->state)
		return;
	put_uint(out, facts->state);
	put_uint(out, mask);
	for (int i = 0; i < JOB_NUMBERS; i++) {
		if (facts->numbers[i] != JOB_UNKNOWN && is_time(i))
			put_time(out, facts->numbers[i], base);
		else if (facts->numbers[i] != JOB_UNKNOWN)
			put_int(out, facts->numbers[i]);
	}
	for (int i = 0; i < JOB_TEXTS; i++)
		if (facts->texts[i].len)
			put_text(out, facts->texts[i]);
}

static void get_facts(struct wire *in, struct job_facts *facts, int64_t base)
{
	uint64_t state = get_uint(in);
	uint64_t mask = get_uint(in);

	*facts = no_job_facts;
	facts->state = state < STATE_COUNT ? (enum job_state)state : STATE_UNKNOWN;
	for (int i = 0; i < JOB_NUMBERS; i++)
		if (mask >> (FIRST_NUMBER + i) & 1)
			facts->numbers[i] = is_time(i) ? get_time(in, base) : get_int(in);
	for (int i = 0; i < JOB_TEXTS; i++)
		if (mask >> (FIRST_TEXT + i) & 1)
			facts->texts[i] = get_text(in);
}

static void encode(struct buf *out, const struct claim *claim)
{
	bool timed = claim->time != TIME_NONE;

	put_uint(out, claim->kind);
	put_uint(out, claim->rank << 3 | claim->id.kind << 1 | timed);
	if (claim->id.kind != PART_NONE) {
		put_uint(out, claim->id.number);
		put_uint(out, claim->id.part);
		put_text(out, claim->id.range);
		put_uint(out, claim->raw_id);
	}
	put_text(out, claim->cluster);
	put_uint(out, (uint64_t)claim->earlier_lines * ONE_EARLIER_LINE + claim->lines);
	if (timed)
		put_time(out, claim->time, 0);
	if (claim->facts)
		put_facts(out, claim->facts, timed ? claim->time : 0);
}

bool claim_decode(struct slice key, struct slice value, struct arena *arena, struct claim *claim)
{
	struct wire in = { value };
	uint64_t kind = get_uint(&in);
	uint64_t flags = get_uint(&in);

	if (kind >= CLAIM_KINDS || flags >> 3 >= RANK_COUNT)
		return false;
	*claim = (struct claim){ (enum claim_kind)kind,
				 (enum claim_rank)(flags >> 3),
				 { job_key_id(key).number, (enum part_kind)(flags >> 1 & 3) } };
	if (claim->id.kind != PART_NONE) {
		claim->id.number = get_uint(&in);
		claim->id.part = (uint32_t)get_uint(&in);
		claim->id.range = get_text(&in);
		claim->raw_id = get_uint(&in);
	}
	claim->cluster = get_text(&in);
	uint64_t lines = get_uint(&in);

	claim->lines = (uint32_t)(lines % ONE_EARLIER_LINE);
	claim->earlier_lines = (uint32_t)(lines / ONE_EARLIER_LINE);
	claim->time = flags & 1 ? get_time(&in, 0) : TIME_NONE;
	claim->facts = &no_job_facts;
	if (in.in.len) {
		struct job_facts *facts = arena_alloc(arena, sizeof(*facts));

		get_facts(&in, facts, flags & 1 ? claim->time : 0);
		claim->facts = facts;
	}
	return !in.bad;
}

void claim_narrow(const struct claim *decoded, uint32_t lines, struct buf *out)
{
	struct claim claim = *decoded;

	claim.earlier_lines += claim.earlier_lines ? claim.lines - lines : 0;
	claim.lines = lines;
	claim.facts = claim.facts == &no_job_facts ? NULL : claim.facts;
	encode(out, &claim);
}

bool claim_shorten(struct slice key, struct slice value, uint32_t line, const uint32_t *kept,
		   struct buf *out)
{
	AUTO(arena_release) struct arena arena = { 0 };
	struct claim claim;

	if (!claim_decode(key, value, &arena, &claim) || claim.lines > line + 1)
		return false;

	uint32_t lines = kept[line + 1] - kept[line + 1 - claim.lines];

	if (lines == claim.lines)
		return false;
	claim_narrow(&claim, lines, out);
	return true;
}

static void drop_forecasts(struct job_facts *facts)
{
	int64_t *n = facts->numbers;

	for (int i = JOB_SUBMIT; i <= JOB_END; i++)
		if (n[i] < MICROS || n[i] / MICROS > UINT32_MAX)
			n[i] = JOB_UNKNOWN;
	if (!facts->state || state_is_finished(facts->state))
		return;
	n[JOB_EXIT_CODE] = n[JOB_SIGNAL] = JOB_UNKNOWN;
	if (facts->state != STATE_COMPLETING)
		n[JOB_END] = JOB_UNKNOWN;
	if (facts->state == STATE_PENDING)
		n[JOB_START] = JOB_UNKNOWN;
}

static void index_record(struct sink *sink, const struct claim *claim, struct buf *scratch)
{
	const struct job_facts *facts = claim->facts;
	struct job_key key = job_key_of(&claim->id);

	if (job_facts_began(facts) != JOB_UNKNOWN)
		span_emit(sink,
			  &(struct job_span){ key, job_facts_began(facts), facts->numbers[JOB_END],
					      facts->texts[JOB_NODES] });
	if (!facts->texts[JOB_USER].len)
		return;
	buf_set(scratch, facts->texts[JOB_USER]);
	buf_addc(scratch, '\0');
	buf_add(scratch, job_key_slice(&key));
	sink_fact(sink, FACT_JOB_USER, buf_slice(scratch), S(""));
}

static int64_t first_known(int64_t a, int64_t b)
{
	return a != JOB_UNKNOWN ? a : b;
}

int64_t claim_emit(struct sink *sink, const struct file_info *file, const struct claim *given)
{
	struct claim claim = *given;
	struct job_key key = job_key_of(&claim.id);
	struct job_facts facts;
	int64_t latest = TIME_NONE;
	AUTO_BUF value = { 0 };

	if (claim.kind <= CLAIM_STEP) {
		const int64_t *n = facts.numbers;

		facts = claim.facts ? *claim.facts : no_job_facts;
		drop_forecasts(&facts);
		claim.facts = &facts;
		claim.time = first_known(n[JOB_START], first_known(n[JOB_END], n[JOB_SUBMIT]));
		latest = MAX(n[JOB_SUBMIT], MAX(n[JOB_START], n[JOB_END]));
	}
	if (claim.kind <= CLAIM_STEP && file->has_job)
		return latest;
	if (!claim.cluster.len && file->options->cluster)
		claim.cluster = slice_of(file->options->cluster);
	/* Waiting tasks, and a heterogeneous job's leader, have the whole job's id as their raw id.
	 */
	if (!claim.raw_id &&
	    (claim.id.kind == PART_RANGE || (claim.id.kind == PART_COMPONENT && !claim.id.part)))
		claim.raw_id = claim.id.number;
	claim.lines = MIN(MAX(given->lines, 1), sink_reach(sink));
	claim.earlier_lines = MAX(given->lines, 1) - claim.lines;
	buf_room(&value, 256);
	encode(&value, &claim);
	sink_fact(sink, FACT_JOB, job_key_slice(&key), buf_slice(&value));
	if (claim.id.kind != PART_NONE && claim.raw_id) {
		key = job_key_of(&(struct job_id){ claim.raw_id });
		sink_fact(sink, FACT_JOB, job_key_slice(&key), buf_slice(&value));
	}
	if (claim.kind == CLAIM_RECORD)
		index_record(sink, &claim, &value);
	return latest;
}

void claim_emit_rows(struct sink *sink, const struct file_info *file, const struct window *window,
		     size_t first, size_t last, const struct claim *claim)
{
	struct claim rows = *claim;

	rows.lines = (uint32_t)(last - first + 1);
	sink_line(sink, last);

	int64_t latest = claim_emit(sink, file, &rows);

	for (size_t i = first; i <= last && latest != TIME_NONE; i++)
		window->infos[i].stamp =
			(struct stamp){ latest / MICROS, (uint32_t)(latest % MICROS) * 1000,
					STAMP_UTC };
}
