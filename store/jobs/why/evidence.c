/* Reads clues, and finds those among a job's own lines. */
#include "jobs/why/evidence.h"

#include "db/segment/line_stamps.h"
#include "jobs/why/wordings.h"

enum {
	LOG_LINES = 200,
	RECORD_LINES = 400,
	KEPT_BYTES = 4096,
};

void evidence_release(struct evidence *e)
{
	scan_release(&e->scan);
	for (size_t i = 0; i < COUNT_OF(e->parked); i++)
		scan_release(&e->parked[i]);
	arena_release(&e->arena);
	buf_release(&e->line);
	vec_release(&e->sources);
}

void evidence_forget(struct evidence *e)
{
	arena_release(&e->arena);
	e->sources.len = 0;
}

static int name_source(struct evidence *e, uint32_t id, struct slice *name, struct error *err)
{
	AUTO_BUF text = { 0 };

	vec_each(known, &e->sources) {
		if (known->id == id) {
			*name = known->name;
			return 0;
		}
	}
	TRY(source_name(e->scan.snapshot, id, &text, err));
	*name = arena_copy(&e->arena, buf_slice(&text));
	vec_push(&e->sources, (struct known_source){ id, *name });
	return 0;
}

/* Takes up the parked scan of the segment, or else the one that has lain longest. */
static void change_scan(struct evidence *e, const struct segment *segment)
{
	size_t i = 0;

	while (i + 1 < COUNT_OF(e->parked) && e->parked[i].segment != segment)
		i++;

	struct scan taken = e->parked[i];

	memmove(e->parked + 1, e->parked, i * sizeof(taken));
	taken.snapshot = e->scan.snapshot;
	e->parked[0] = e->scan;
	e->scan = taken;
	if (taken.segment != segment)
		scan_segment(&e->scan, segment);
}

int evidence_turn_to(struct evidence *e, uint64_t line, struct error *err)
{
	const struct snapshot *snapshot = e->scan.snapshot;
	size_t at = snapshot_find(snapshot, line);

	if (at == snapshot->segments.len || snapshot->segments.at[at]->id > line)
		return error_set(err, EIO, "a job's claim is for a line that the store lacks");
	if (e->scan.segment != snapshot->segments.at[at])
		change_scan(e, snapshot->segments.at[at]);
	return 0;
}

int evidence_locate(struct evidence *e, uint64_t line, struct clue *clue, struct error *err)
{
	const struct snapshot *snapshot = e->scan.snapshot;
	const struct extent *extent;

	TRY(evidence_turn_to(e, line, err));
	line -= e->scan.segment->id;
	TRY(scan_extent_of(&e->scan, (uint32_t)line, &extent, err));
	clue->number = extent->number + (line - extent->start);
	TRY(line_batch_time(snapshot->store, e->scan.segment, (uint32_t)line, &clue->batch_time,
			    err));
	return name_source(e, extent->source, &clue->source, err);
}

/* A progress bar redraws itself after a CR; only its last state is text. */
static struct slice last_drawn(struct slice text)
{
	text = slice_trim(text);

	const char *cr = text.len ? memrchr(text.ptr, '\r', text.len) : NULL;

	return cr ? slice_trim(slice_between(cr, slice_end(text))) : text;
}

static int read_columns(struct scan *scan, uint32_t line, struct clue *clue, struct error *err)
{
	uint32_t host = 0;

	TRY(scan_time(scan, line, &clue->time, err));
	if (clue->origin == FROM_NODE)
		TRY(scan_value(scan, COLUMN_HOST, line, &host, err));
	if (host)
		clue->node = intern_text(&scan->snapshot->hosts->names, host);
	return 0;
}

/* Leaves the line's text in e->line. */
static int read_line(struct evidence *e, uint64_t line, enum line_author origin, struct clue **out,
		     struct error *err)
{
	struct clue *clue = *out = arena_alloc(&e->arena, sizeof(*clue));

	*clue = (struct clue){ origin, .line = line, .time = TIME_NONE };
	TRY(evidence_locate(e, line, clue, err));
	line -= e->scan.segment->id;
	e->line.len = 0;
	TRY(scan_line(&e->scan, (uint32_t)line, &e->line, err));
	return origin == FROM_RECORD ? 0 : read_columns(&e->scan, (uint32_t)line, clue, err);
}

int evidence_read(struct evidence *e, uint64_t line, enum line_author origin, struct clue **out,
		  struct error *err)
{
	TRY(read_line(e, line, origin, out, err));

	struct clue *clue = *out;

	clue->text = arena_copy(&e->arena, slice_head(last_drawn(buf_slice(&e->line)), KEPT_BYTES));
	clue->pattern = log_pattern_of(clue->text, origin, &clue->mark);
	if (origin == FROM_NODE) {
		clue->fault = node_fault_of(clue->text);
		clue->mark = clue->fault.mark;
		clue->pattern = clue->fault.kind ? PATTERN_NODE_FAULT : PATTERN_NONE;
	}
	return 0;
}

int evidence_read_printed(struct evidence *e, struct printed_place place, struct clue **out,
			  struct error *err)
{
	AUTO_BUF scratch = { 0 };

	*out = NULL;
	if (!place.len)
		return 0;
	TRY(read_line(e, place.line, FROM_OUTPUT, out, err));

	struct slice raw = slice_head(slice_from(buf_slice(&e->line), place.start), place.len);

	(*out)->text = arena_copy(&e->arena, slice_trim(printed_line_of(raw, &scratch).whole));
	slice_skip(&(*out)->text, S("{\b")); /* MATLAB's */
	(*out)->mark = meaning_of(printed_line_of((*out)->text, &scratch).text).mark;
	return 0;
}

void clue_add_origin(struct buf *out, const struct clue *clue)
{
	buf_add(out, clue->source);
	buf_addc(out, ':');
	buf_add_decimal(out, clue->number);
}

int clue_compare_places(const struct clue *a, const struct clue *b)
{
	int order = slice_compare(a->source, b->source);

	return order ? order : COMPARE(a->number, b->number);
}

static int compare_clues(const void *left, const void *right)
{
	const struct clue *a = *(const struct clue *const *)left;
	const struct clue *b = *(const struct clue *const *)right;

	return a->time != b->time ? COMPARE(a->time, b->time) : clue_compare_places(a, b);
}

void clues_sort(struct clues *clues)
{
	vec_sort(clues, compare_clues);
}

/* When the lines of the attempt after this one begin. Its submit time is too early for that. */
static int64_t handover(const struct job *job, uint32_t attempt)
{
	const struct job_facts *next = &job->attempts.at[attempt + 1];
	int64_t end = job->attempts.at[attempt].numbers[JOB_END];

	if (attempt_ran(next) && next->numbers[JOB_START] != JOB_UNKNOWN)
		return next->numbers[JOB_START];
	return end == JOB_UNKNOWN ? end : end + MICROS;
}

static bool is_in_attempt(const struct job *job, uint32_t attempt, const struct job_claim *held)
{
	int64_t from = attempt ? handover(job, attempt - 1) : 0;
	int64_t to = attempt + 1 < job->attempts.len ? handover(job, attempt) : INT64_MAX;
	int64_t time = held->claim.time;

	if (time == TIME_NONE || from == TIME_NONE || to == TIME_NONE)
		return held->attempt == attempt;
	return time >= from && time < to;
}

static bool is_chosen(const struct claim *claim, enum log_choice choice)
{
	enum job_state state = claim->facts->state;

	if (choice != LOGS_TELLING)
		return choice == LOGS_ALL || claim->kind == CLAIM_ENDED;
	if (claim->kind == CLAIM_ENDED)
		return claim->facts->texts[JOB_REASON].len || state == STATE_NODE_FAIL ||
		       state == STATE_PREEMPTED || state == STATE_OUT_OF_MEMORY;
	return claim->kind == CLAIM_MENTION || claim->kind == CLAIM_REQUEUED;
}

int evidence_from_logs(struct evidence *e, const struct job *job, uint32_t attempt,
		       enum log_choice choice, struct clues *out, struct error *err)
{
	size_t mentions = 0;
	size_t events = 0;

	for (size_t i = job->claims.len; i--;) {
		const struct job_claim *held = &job->claims.at[i];
		enum claim_kind kind = held->claim.kind;
		struct clue *clue;

		if (kind < CLAIM_MENTION || held->weight == WEIGHT_HEARSAY ||
		    !is_chosen(&held->claim, choice) || !is_in_attempt(job, attempt, held) ||
		    (kind == CLAIM_MENTION ? mentions++ : events++) >= LOG_LINES)
			continue;
		TRY(evidence_read(e, held->line, FROM_LOG, &clue, err));
		clue->held = held;
		clue->tells_end = kind == CLAIM_ENDED && held->claim.facts->state;
		clue->private = names_other_job(clue->text, job->id.number,
						job->raw_id ? job->raw_id : held->claim.id.number);
		vec_push(out, clue);
	}
	clues_sort(out);
	return 0;
}

int evidence_mentions(struct evidence *e, const struct job *job, struct slice source,
		      struct error *err)
{
	for (size_t i = job->claims.len, left = LOG_LINES; i-- && left;) {
		struct clue place;

		if (job->claims.at[i].claim.kind < CLAIM_MENTION)
			continue;
		TRY(evidence_locate(e, job->claims.at[i].line, &place, err));
		if (slice_eq(place.source, source))
			return 1;
		left--;
	}
	return 0;
}

struct evidence_stretch {
	struct clue start;
	const struct job_claim *held;
};

static int compare_stretches(const void *a, const void *b)
{
	return clue_compare_places(&((const struct evidence_stretch *)a)->start,
				   &((const struct evidence_stretch *)b)->start);
}

bool claim_gives(const struct job_claim *held, const struct job_facts *facts, struct ground ground)
{
	const struct job_facts *said = held->claim.facts;

	return ground.is_text ? slice_eq(said->texts[ground.field], facts->texts[ground.field])
			      : said->numbers[ground.field] == facts->numbers[ground.field];
}

struct wanted_record {
	uint32_t attempt;
	const struct job_facts *facts;
	enum claim_kind kind;
	const struct ground *ground; /* that it must give; if NULL, the state */
};

static bool is_wanted(const struct job_claim *held, const struct wanted_record *w)
{
	const struct job_facts *said = held->claim.facts;

	if (held->claim.kind != w->kind || held->attempt != w->attempt)
		return false;
	if (w->ground)
		return claim_gives(held, w->facts, *w->ground);
	return said->state == w->facts->state &&
	       (w->kind != CLAIM_STEP ||
		slice_eq(said->texts[JOB_STEP], w->facts->texts[JOB_STEP]));
}

/* Marks the words in its text, except where they name a field, as `Priority` may. */
static bool mark_value(struct clue *clue, struct slice words)
{
	struct slice rest = clue->text;

	for (const char *at; words.len && (at = slice_find(rest, words));) {
		rest = slice_between(at + words.len, slice_end(rest));
		if (!slice_starts(rest, S("=")) && !slice_starts(rest, S("\":"))) {
			clue->mark = (struct slice){ at, words.len };
			return true;
		}
	}
	return false;
}

/* Sets *out to the first of the record's lines that has the words, if any does. */
static int find_words(struct evidence *e, const struct job_claim *held, struct slice words,
		      struct clue **out, struct error *err)
{
	for (uint32_t i = 0; words.len && i < MIN(held->claim.lines, RECORD_LINES); i++) {
		struct clue *clue;

		TRY(evidence_read(e, held->line + i, FROM_RECORD, &clue, err));
		if (mark_value(clue, words)) {
			*out = clue;
			break;
		}
	}
	return 0;
}

/* A text stands for itself. scontrol has an exit code or a signal on a line apart from the state.
 */
static struct slice words_of(const struct wanted_record *w)
{
	if (!w->ground)
		return S("");
	if (w->ground->is_text)
		return w->facts->texts[w->ground->field];
	return w->ground->field == JOB_CANCELLED_BY ? S("") : S(" ExitCode=");
}

/* Of a record's lines, the one with the wanted fact, or else with its state, or else the first. */
static int read_record(struct evidence *e, const struct job_claim *held,
		       const struct wanted_record *w, struct clue **out, struct error *err)
{
	TRY(evidence_read(e, held->line, FROM_RECORD, out, err));
	TRY(find_words(e, held, slice_of(state_name(held->claim.facts->state)), out, err));
	if (!mark_value(*out, words_of(w)))
		TRY(find_words(e, held, words_of(w), out, err));
	(*out)->held = held;
	return 0;
}

/* Negative if `a` is the better to quote. */
static int compare_records(const struct evidence_stretch *a, const struct evidence_stretch *b,
			   enum job_state state)
{
	const struct claim *x = &a->held->claim;
	const struct claim *y = &b->held->claim;
	int order = COMPARE(x->facts->state != state, y->facts->state != state);

	if (!order)
		order = COMPARE(x->rank, y->rank);
	if (!order)
		order = COMPARE(x->lines, y->lines);
	return order ? order : compare_stretches(a, b);
}

static int read_best_record(struct evidence *e, const struct job *job,
			    const struct wanted_record *w, struct clue **out, struct error *err)
{
	struct evidence_stretch best = { 0 };

	vec_each(held, &job->claims) {
		struct evidence_stretch next = { .held = held };

		if (!is_wanted(held, w))
			continue;
		TRY(evidence_locate(e, held->line, &next.start, err));
		if (!best.held || compare_records(&next, &best, w->facts->state) < 0)
			best = next;
	}
	return best.held ? read_record(e, best.held, w, out, err) : 0;
}

int evidence_from_record(struct evidence *e, const struct job *job, uint32_t attempt,
			 const struct step *step, struct clue **out, struct error *err)
{
	*out = NULL;
	if (attempt >= job->attempts.len)
		return 0;

	struct wanted_record w = { attempt, step ? &step->facts : &job->attempts.at[attempt],
				   step ? CLAIM_STEP : CLAIM_RECORD };

	return read_best_record(e, job, &w, out, err);
}

int evidence_for_ground(struct evidence *e, const struct job *job, uint32_t attempt,
			struct ground ground, struct clue **out, struct error *err)
{
	*out = NULL;
	if (attempt >= job->attempts.len)
		return 0;

	struct wanted_record w = { attempt, &job->attempts.at[attempt], CLAIM_RECORD, &ground };

	return read_best_record(e, job, &w, out, err);
}
