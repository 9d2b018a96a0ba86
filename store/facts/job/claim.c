#include "facts/job/claim.h"

#include "base/wire.h"

const struct job_facts no_job_facts = { .numbers = { [0 ... JOB_NUMBERS - 1] = JOB_UNKNOWN } };

_Static_assert((int)JOB_NUMBERS <= CLAIM_FIRST_TEXT, "the mask has no bit for another number");

enum { TIME_IS_MTIME = 1 << 6 }; /* in the flags, above the rank */

#define ONE_EARLIER_LINE ((uint64_t)1 << 32)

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
		mask |= (uint64_t)(facts->numbers[i] != JOB_UNKNOWN) << i;
	for (int i = 0; i < JOB_TEXTS; i++)
		mask |= (uint64_t)(facts->texts[i].len > 0) << (CLAIM_FIRST_TEXT + i);
	if (!mask && !facts->state)
		return;
	put_uint(out, facts->state);
	put_uint(out, mask);
	for (int i = 0; i < JOB_NUMBERS; i++) {
		if (facts->numbers[i] != JOB_UNKNOWN && job_number_is_time(i))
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
	for (; mask; mask &= mask - 1) {
		int i = __builtin_ctzll(mask);

		if (i < JOB_NUMBERS)
			facts->numbers[i] =
				job_number_is_time(i) ? get_time(in, base) : get_int(in);
		else if (i >= CLAIM_FIRST_TEXT && i < CLAIM_FIRST_TEXT + JOB_TEXTS)
			facts->texts[i - CLAIM_FIRST_TEXT] = get_text(in);
	}
}

void claim_encode(struct buf *out, const struct claim *claim)
{
	bool timed = claim->time != TIME_NONE;

	put_uint(out, claim->kind);
	put_uint(out, (claim->time_is_mtime ? TIME_IS_MTIME : 0) | claim->rank << 3 |
			      claim->id.kind << 1 | timed);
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
	bool time_is_mtime = flags & TIME_IS_MTIME;

	flags &= ~(uint64_t)TIME_IS_MTIME;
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
	claim->time_is_mtime = time_is_mtime;
	claim->cluster = get_text(&in);
	uint64_t lines = get_uint(&in);

	claim->lines = (uint32_t)(lines % ONE_EARLIER_LINE);
	claim->earlier_lines = (uint32_t)(lines / ONE_EARLIER_LINE);
	claim->time = flags & 1 ? get_time(&in, 0) : TIME_NONE;
	claim->facts = &no_job_facts;
	if (in.in.len && arena) {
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
	claim_encode(out, &claim);
}

bool claim_shorten(struct slice key, struct slice value, uint32_t line, const uint32_t *places,
		   struct buf *out)
{
	AUTO(arena_release) struct arena arena = { 0 };
	struct claim claim;

	if (!claim_decode(key, value, &arena, &claim) || claim.lines > line + 1)
		return false;

	uint32_t lines = 0;

	for (uint32_t i = line + 1 - claim.lines; i <= line; i++)
		lines += places[i] != 0;
	if (lines == claim.lines)
		return false;
	claim_narrow(&claim, lines, out);
	return true;
}
