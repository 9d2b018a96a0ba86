#include "jobs/why/output_failure.h"

#include "base/cancel.h"
#include "jobs/why/error_blocks.h"

enum {
	FEW_LINES = 256,    /* so few are quicker to read than to sort by pattern */
	GLANCE_LINES = 400, /* at the end of a completed job's file; a failure would show in them */
	CANCEL_LINES = 1024,
	NEAR_BYTES = 40,
	STALE_S = 120, /* a file that was last written so long before another was left behind */
};

/* What is known of a header or message without reading its line. Later ones override earlier. */
enum string_class {
	STRING_UNSEEN,
	STRING_BLANK,
	STRING_WORK,
	STRING_PROGRESS,
	STRING_NEUTRAL,
	STRING_MATTERS
};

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
	struct {
		uint64_t hash; /* of all but its digits */
		enum string_class class;
	} last_part;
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
	slice_chop(&text, S("\r"));
	if (text.len > LONGEST_WORDED || slice_has(text, '\r'))
		return STRING_MATTERS;
	text = printed_line_of(text, scratch).text;
	if (!text.len)
		return STRING_BLANK;
	switch (role_for_any_numbers(text)) {
	case ROLE_WORK:
	case ROLE_HARMLESS:
		return STRING_WORK;
	case ROLE_PROGRESS:
		return STRING_PROGRESS;
	case ROLE_NEUTRAL:
		return STRING_NEUTRAL;
	default:
		return STRING_MATTERS;
	}
}

/* Whether a variable's form may matter, by itself or with its neighbours, as in `code = -9`. */
static bool is_telling_form(struct slice before, struct slice form, struct slice after,
			    struct buf *scratch)
{
	buf_set(scratch, slice_from(before, before.len - MIN(before.len, NEAR_BYTES)));
	for (size_t i = 0; i < form.len; i++)
		buf_addc(scratch, form.ptr[i] == DIGIT_MARK ? '1' : form.ptr[i]);
	buf_add(scratch, slice_head(after, NEAR_BYTES));
	return role_for_any_numbers(form) >= ROLE_HINT ||
	       role_for_any_numbers(buf_slice(scratch)) >= ROLE_HINT;
}

static bool has_telling_variable(const struct packed_block *block, const struct block_item *item,
				 struct buf *scratch)
{
	struct slice rest = block_line(block, item->line);
	struct slice before;
	struct slice after;

	slice_cut(&rest, VARIABLE_MARK, &after);
	for (uint32_t i = item->variable; i < item[1].variable; i++) {
		const struct block_variable *variable = &block->variables.at[i];
		struct slice forms = block_lines(block, variable->line, variable->form_count);

		before = after;
		slice_cut(&rest, VARIABLE_MARK, &after);
		/* With one form, any one string stands for all. */
		for (struct slice form;
		     variable->form_count > 1 && slice_next(&forms, '\n', &form);)
			if (is_telling_form(before, form, after, scratch))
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
	if (class < STRING_NEUTRAL && has_telling_variable(block, item, &r->scratch))
		class = STRING_MATTERS;
	memset(r->classes.at + block->first + item->first, (int)class, item_strings(item));
	return 0;
}

/* Classes all the strings of some lines of one page. */
static int class_page(struct output_reader *r, struct range lines, uint8_t *classes,
		      struct error *err)
{
	struct scan *scan = &r->evidence->scan;
	uint32_t first_message = scan->segment->headers;
	const uint32_t *headers;
	const uint32_t *messages;

	if (r->classed != scan->segment) {
		size_t strings = (size_t)first_message + scan->segment->messages;

		memset(buf_room(&r->classes, strings), STRING_UNSEEN, strings);
		r->classed = scan->segment;
	}
	TRY(scan_page(scan, COLUMN_HEADER, lines.start / PAGE_LINES, &headers, err));
	TRY(scan_page(scan, COLUMN_MESSAGE, lines.start / PAGE_LINES, &messages, err));

	const char *known = r->classes.at;

	for (uint32_t i = lines.start % PAGE_LINES; i <= (lines.end - 1) % PAGE_LINES; i++) {
		if (!known[headers[i]])
			TRY(class_string(r, headers[i], err));
		if (!known[first_message + messages[i]])
			TRY(class_string(r, first_message + messages[i], err));
		classes[i] = (uint8_t)MAX(known[headers[i]], known[first_message + messages[i]]);
	}
	return 0;
}

static int show_part(struct output_reader *r, uint64_t line, struct slice part,
		     enum string_class class, struct error *err)
{
	struct printed_line printed = printed_line_of(part, &r->scratch);
	struct meaning plain = { class == STRING_PROGRESS ? ROLE_PROGRESS : ROLE_NEUTRAL,
				 .mark = slice_head(printed.text, 0) };

	printed.place = (struct printed_place){ line, (uint32_t)(part.ptr - r->evidence->line.at),
						(uint32_t)part.len };
	error_blocks_read(&r->blocks, &printed,
			  class == STRING_PROGRESS || class == STRING_NEUTRAL
				  ? plain
				  : meaning_of(printed.text));
	return ++r->shown % CANCEL_LINES ? 0 : cancel_check(err);
}

/* A progress bar is drawn again and again with other numbers, so its last class is kept. */
static enum string_class class_of_part(struct output_reader *r, struct slice part)
{
	uint64_t hash = 1;

	for (size_t i = 0; i < part.len; i++)
		hash = is_digit(part.ptr[i]) ? hash : hash * 33 + (unsigned char)part.ptr[i];
	if (hash != r->last_part.hash) {
		r->last_part.hash = hash;
		r->last_part.class = class_of_text(part, &r->scratch);
	}
	return r->last_part.class;
}

/* CR ends a line too. Of a very long one, an error may be at the start or be glued to the end. */
static int show_line(struct output_reader *r, uint32_t line, enum string_class class,
		     struct error *err)
{
	struct evidence *e = r->evidence;
	uint64_t number = e->scan.segment->id + line;

	e->line.len = 0;
	TRY(scan_line(&e->scan, line, &e->line, err));
	r->blocks.attention -= r->blocks.attention > 0;

	struct slice rest = slice_head(buf_slice(&e->line), e->line.len - 1);
	bool has_parts = slice_has(slice_head(rest, rest.len - (rest.len > 0)), '\r');

	for (struct slice part; slice_next(&rest, '\r', &part);) {
		class = has_parts ? class_of_part(r, part) : class;
		TRY(show_part(r, number, slice_head(part, LONGEST_WORDED), class, err));
		if (part.len > 2UL * LONGEST_WORDED)
			TRY(show_part(r, number, slice_from(part, part.len - LONGEST_WORDED), class,
				      err));
	}
	return 0;
}

/* Counts the ordinary lines from `line` on, and gives the first that must be read, or `end`. */
static uint32_t skip_ordinary(struct output_reader *r, const uint8_t *classes, uint32_t line,
			      uint32_t end)
{
	static const uint8_t weights[STRING_MATTERS] = {
		[STRING_WORK] = 1, [STRING_PROGRESS] = PROGRESS_WEIGHT
	};
	struct work_done work = { 0 };
	uint32_t last = 0;

	for (; line < end && classes[line % PAGE_LINES] != STRING_MATTERS; line++) {
		uint8_t weight = weights[classes[line % PAGE_LINES]];

		work.lines += weight > 0;
		work.weight += weight;
		last = weight ? line : last;
	}
	if (work.lines)
		failure_skip_work(&r->blocks.tracker, work,
				  (struct printed_place){ r->evidence->scan.segment->id + last, 0,
							  LONGEST_WORDED });
	return line;
}

static int read_lines(struct output_reader *r, struct range lines, struct error *err)
{
	bool are_few = lines.end - lines.start < FEW_LINES;
	uint8_t classes[PAGE_LINES];

	for (uint32_t line = lines.start; line < lines.end;) {
		uint32_t end = MIN(lines.end, (line / PAGE_LINES + 1) * PAGE_LINES);

		TRY(cancel_check(err));
		if (are_few)
			memset(classes, STRING_MATTERS, sizeof(classes));
		else
			TRY(class_page(r, (struct range){ line, end }, classes, err));
		while (line < end) {
			if (!r->blocks.attention &&
			    (line = skip_ordinary(r, classes, line, end)) == end)
				break;
			TRY(show_line(r, line, classes[line % PAGE_LINES], err));
			line++;
		}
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

/*
 * Keeps the better proven failure, or the earlier of two equal ones. The other file fills in what
 * it lacks.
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
		latest = MAX(latest, held->claim.time);
	}
	for (size_t i = 0; r.stretches.len > 1 && i < r.stretches.len; i++)
		TRY(evidence_locate(e, r.stretches.at[i].held->line, &r.stretches.at[i].start,
				    err));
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
