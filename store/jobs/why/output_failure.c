#include "jobs/why/output_failure.h"

#include "base/cancel.h"
#include "jobs/why/error_blocks.h"

enum {
	FEW_LINES = 256,    /* so few are quicker to read than to sort by pattern */
	GLANCE_LINES = 400, /* at the end of a completed job's file; a failure would show in them */
	CANCEL_LINES = 1024,
	STALE_S = 120, /* a file that was last written so long before another was left behind */
};

/* What is known of a header or message without reading its line. Later ones override earlier. */
enum string_class { STRING_UNSEEN, STRING_BLANK, STRING_WORK, STRING_PROGRESS, STRING_MATTERS };

struct output_stretch {
	struct clue start;
	const struct job_claim *held;
};

struct output_reader {
	struct evidence *evidence;
	struct error_blocks blocks;
	VEC(struct output_stretch) stretches;
	struct buf classes; /* of the strings of the scan's segment */
	const struct segment *classed;
	struct buf scratch;
	size_t shown; /* lines, for cancel_check() */
};

static void output_reader_release(struct output_reader *r)
{
	error_blocks_release(&r->blocks);
	vec_release(&r->stretches);
	buf_release(&r->classes);
	buf_release(&r->scratch);
}

static enum string_class class_of_text(struct slice text, struct buf *scratch)
{
	enum role role;

	slice_chop(&text, S("\r"));
	if (text.len > LONGEST_WORDED || slice_has(text, '\r'))
		return STRING_MATTERS;
	text = printed_line_of(text, scratch).text;
	if (!text.len)
		return STRING_BLANK;
	if (wording_may_matter(text, &role))
		return STRING_MATTERS;
	return role == ROLE_PROGRESS ? STRING_PROGRESS : STRING_WORK;
}

/* Whether some value of one of a pattern's variables has words that may matter. */
static bool has_telling_variable(const struct packed_block *block, const struct block_item *item)
{
	enum role role;

	for (uint32_t i = item->variable; i < item[1].variable; i++) {
		const struct block_variable *variable = &block->variables.at[i];
		struct slice forms = block_lines(block, variable->line, variable->form_count);

		for (struct slice form; slice_next(&forms, '\n', &form);)
			if (wording_may_matter(form, &role))
				return true;
	}
	return false;
}

/* Finds the class of a string, which is that of all the strings with its pattern. */
static int class_string(struct output_reader *r, uint32_t string, struct error *err)
{
	struct scan *scan = &r->evidence->scan;
	const struct packed_block *block;
	struct slice text;

	TRY(scan_string(scan, string, &text, err));

	enum string_class class = class_of_text(text, &r->scratch);

	TRY(scan_packed_block_of(scan, string, &block, err));

	const struct block_item *item = block_item_of(block, string - block->first);

	r->classes.at[string] = (char)class;
	if (!item->longest)
		return 0;
	if (class != STRING_MATTERS && has_telling_variable(block, item))
		class = STRING_MATTERS;
	memset(r->classes.at + block->first + item->first, (int)class, item_strings(item));
	return 0;
}

static int class_of_line(struct output_reader *r, uint32_t line, enum string_class *out,
			 struct error *err)
{
	struct scan *scan = &r->evidence->scan;
	uint32_t header;
	uint32_t message;

	TRY(scan_value(scan, COLUMN_HEADER, line, &header, err));
	TRY(scan_value(scan, COLUMN_MESSAGE, line, &message, err));
	message += scan->segment->headers;
	if (!r->classes.at[header])
		TRY(class_string(r, header, err));
	if (!r->classes.at[message])
		TRY(class_string(r, message, err));
	*out = (enum string_class)MAX(r->classes.at[header], r->classes.at[message]);
	return 0;
}

static int show_part(struct output_reader *r, uint64_t line, struct slice part, struct error *err)
{
	struct printed_line printed = printed_line_of(part, &r->scratch);

	printed.place = (struct printed_place){ line, (uint32_t)(part.ptr - r->evidence->line.at),
						(uint32_t)part.len };
	error_blocks_read(&r->blocks, &printed);
	return ++r->shown % CANCEL_LINES ? 0 : cancel_check(err);
}

/* CR ends a line too. Of a very long one, an error may be at the start or be glued to the end. */
static int show_line(struct output_reader *r, uint32_t line, struct error *err)
{
	struct evidence *e = r->evidence;
	uint64_t number = e->scan.segment->id + line;

	e->line.len = 0;
	TRY(scan_line(&e->scan, line, &e->line, err));
	r->blocks.attention -= r->blocks.attention > 0;

	struct slice rest = slice_head(buf_slice(&e->line), e->line.len - 1);

	for (struct slice part; slice_next(&rest, '\r', &part);) {
		TRY(show_part(r, number, slice_head(part, LONGEST_WORDED), err));
		if (part.len > 2 * LONGEST_WORDED)
			TRY(show_part(r, number, slice_from(part, part.len - LONGEST_WORDED), err));
	}
	return 0;
}

static int read_lines(struct output_reader *r, struct range lines, struct error *err)
{
	struct scan *scan = &r->evidence->scan;
	const struct segment *segment = scan->segment;
	bool are_few = lines.end - lines.start < FEW_LINES;

	if (!are_few && r->classed != segment) {
		size_t strings = (size_t)segment->headers + segment->messages;

		memset(buf_room(&r->classes, strings), STRING_UNSEEN, strings);
		r->classed = segment;
	}
	for (uint32_t line = lines.start; line < lines.end; line++) {
		enum string_class class = STRING_MATTERS;

		if (line % CANCEL_LINES == 0)
			TRY(cancel_check(err));
		if (!are_few && !r->blocks.attention)
			TRY(class_of_line(r, line, &class, err));
		if (class == STRING_MATTERS)
			TRY(show_line(r, line, err));
		else if (class != STRING_BLANK)
			failure_note_work(
				&r->blocks.tracker,
				class == STRING_PROGRESS ? ROLE_PROGRESS : ROLE_WORK,
				(struct printed_place){ segment->id + line, 0, LONGEST_WORDED },
				NO_RANK);
	}
	return 0;
}

/* One file's stretches, without their first `skipped` lines. */
static int read_file(struct output_reader *r, const struct output_stretch *first,
		     const struct output_stretch *end, uint64_t skipped, struct failure *out,
		     struct error *err)
{
	struct scan *scan = &r->evidence->scan;

	for (; first < end; first++) {
		uint32_t count = first->held->claim.lines;
		uint32_t skip = (uint32_t)MIN(skipped, count);

		skipped -= skip;
		TRY(evidence_turn_to(r->evidence, first->held->line, err));

		uint32_t start = (uint32_t)(first->held->line - scan->segment->id);
		struct range rest = { start + skip, start + count };

		for (struct range run;
		     snapshot_next_live(scan->snapshot, scan->segment, &rest, &run);)
			TRY(read_lines(r, run, err));
	}
	*out = error_blocks_finish(&r->blocks);
	return 0;
}

static int compare_stretches(const void *a, const void *b)
{
	return clue_compare_places(&((const struct output_stretch *)a)->start,
				   &((const struct output_stretch *)b)->start);
}

/* One output file. */
struct output_file {
	struct failure failure;
	int64_t mtime;
};

/* Reads the file whose stretches start at *next, and moves that past them. */
static int next_file(struct output_reader *r, const struct job *job,
		     const struct output_stretch **next, struct output_file *out, struct error *err)
{
	const struct output_stretch *first = *next;
	uint64_t lines = 0;

	out->mtime = 0;
	for (; *next <= vec_last(&r->stretches) &&
	       slice_eq((*next)->start.source, first->start.source);
	     ++*next) {
		lines += (*next)->held->claim.lines;
		out->mtime = MAX(out->mtime, (*next)->held->claim.time);
	}
	if (job->facts.state == STATE_COMPLETED && lines > GLANCE_LINES) {
		TRY(read_file(r, first, *next, lines - GLANCE_LINES, &out->failure, err));
		if (!out->failure.proof && !out->failure.teardown.role)
			return 0;
	}
	return read_file(r, first, *next, 0, &out->failure, err);
}

/* Whether the job wrote to another file well after the error in this one, and so went on. */
static bool was_left_behind(const struct job *job, bool has_failed, const struct output_file *file,
			    int64_t latest)
{
	if (latest - file->mtime <= (int64_t)STALE_S * MICROS)
		return false;
	return has_failed ? file->failure.proof < PROOF_CONSEQUENCE || file->failure.root.is_setup
			  : job->facts.state == STATE_COMPLETED;
}

/* Whether a file without errors shows that a job which was stopped worked until then. */
static bool shows_life(const struct job *job, const struct output_file *file)
{
	const int64_t *n = job->facts.numbers;

	return job->facts.state != STATE_COMPLETED && !file->failure.proof &&
	       !file->failure.stop.role && n[JOB_ELAPSED] > 2 * STALE_S &&
	       n[JOB_END] != JOB_UNKNOWN &&
	       llabs(n[JOB_END] - file->mtime) <= (int64_t)STALE_S * MICROS;
}

/* The better root stays, or of two equal ones the earlier. The other file fills in what it lacks.
 */
static void merge_files(struct output_file *best, struct output_file other)
{
	if (other.failure.proof > best->failure.proof ||
	    (other.failure.proof == best->failure.proof && other.mtime < best->mtime)) {
		struct output_file worse = *best;

		*best = other;
		other = worse;
	}
	if (!best->failure.consequence.role)
		best->failure.consequence = other.failure.consequence;
	if (!best->failure.teardown.role)
		best->failure.teardown = other.failure.teardown;
	if (!best->failure.stop.cause && other.failure.stop.role)
		best->failure.stop = other.failure.stop;
	if (!best->failure.survived.role)
		best->failure.survived = other.failure.survived;
	if (!best->failure.last_words[LAST_WORDS - 1].len)
		memcpy(best->failure.last_words, other.failure.last_words,
		       sizeof(other.failure.last_words));
}

static void give_up_root(struct failure *failure)
{
	failure->survived = failure->root;
	failure->root = (struct output_finding){ 0 };
	failure->proof = PROOF_NONE;
}

int output_failure_find(struct evidence *e, const struct job *job, struct job_ending ending,
			struct rank_table *ranks, struct failure *out, struct error *err)
{
	AUTO(output_reader_release) struct output_reader r = { e, { { ending }, ranks } };
	struct output_file best = { .mtime = INT64_MAX };
	bool is_alive = false;
	int64_t latest = 0;

	vec_each(held, &job->claims) {
		if (held->claim.kind != CLAIM_OUTPUT)
			continue;
		vec_push(&r.stretches, (struct output_stretch){ .held = held });
		TRY(evidence_locate(e, held->line, &vec_last(&r.stretches)->start, err));
		latest = MAX(latest, held->claim.time);
	}
	vec_sort(&r.stretches, compare_stretches);
	for (const struct output_stretch *next = r.stretches.at;
	     next && next <= vec_last(&r.stretches);) {
		struct output_file file;

		TRY(next_file(&r, job, &next, &file, err));
		is_alive |= !ending.has_failed && shows_life(job, &file);
		if (file.failure.proof && was_left_behind(job, ending.has_failed, &file, latest))
			give_up_root(&file.failure);
		merge_files(&best, file);
	}
	if (is_alive && best.failure.proof && best.failure.proof != PROOF_OVER_MEMORY &&
	    !best.failure.consequence.role)
		give_up_root(&best.failure);
	*out = best.failure;
	return 0;
}
