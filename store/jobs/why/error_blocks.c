#include "jobs/why/error_blocks.h"

enum {
	MOST_BLOCKS = 4099, /* higher ranks share them */
	RULE_WIDTH = 40,
	MESSAGE_LINES = 3,
	HEADED_MESSAGE_LINES = 6,
	BOX_LINES = 40,
	TRAILING_LINES = 60,
	TRACEBACK_LINES = 20, /* of other text, which ranks without labels may put into one */
};

/* Where one rank is within an error. Each count is of the lines for which that still holds. */
struct error_block {
	struct output_finding last;
	bool awaits_message;         /* `last` is a header, and the tracker has not seen it */
	bool is_chained, is_ignored; /* the next exception */
	bool follows_frame;
	bool starts_program; /* the traceback is that of a subprocess which could not be started */
	uint8_t in_message, in_box, in_trailer, in_traceback, after_rule;
	uint32_t column; /* where the traceback starts, after any prefix that all its lines have */
};

void error_blocks_release(struct error_blocks *b)
{
	vec_release(&b->blocks);
}

static struct error_block *block_of(struct error_blocks *b, int32_t rank)
{
	size_t index = rank == NO_RANK ? 0 : 1 + (size_t)rank % MOST_BLOCKS;

	while (b->blocks.len <= index)
		vec_push(&b->blocks, (struct error_block){ 0 });
	return &b->blocks.at[index];
}

/* `pkg.NameError: ...`. In a traceback, the name need not end like that. */
static bool starts_exception(struct slice text, bool any_name)
{
	size_t end = 0;
	size_t last = 0;

	for (; end < text.len && (is_word(text.ptr[end]) || text.ptr[end] == '.'); end++)
		last = text.ptr[end] == '.' ? end + 1 : last;

	struct slice name = slice_from(slice_head(text, end), last);

	if (name.len < 2 || !is_letter(*text.ptr) || (end < text.len && text.ptr[end] != ':'))
		return false;
	if (slice_ends(name, S("Exception")) ||
	    (slice_ends(name, S("Error")) && end > strlen("Error")))
		return true;
	if (!any_name || slice_ends(name, S("Warning")) || !is_letter(*name.ptr))
		return false;
	return (to_lower(*name.ptr) != *name.ptr && to_lower(name.ptr[1]) == name.ptr[1]) ||
	       (last && end < text.len);
}

static bool is_exception(struct error_block *block, const struct printed_line *line, enum role role)
{
	struct slice text = line->text;
	bool ends_frames = block->in_traceback && block->follows_frame && role != ROLE_PROGRESS &&
			   role != ROLE_TEARDOWN;

	/* Java's. */
	if (slice_skip(&text, S("Caused by: ")) && starts_exception(text, false))
		return block->is_chained = true;
	if (starts_exception(line->text, ends_frames && printed_indent(line) < 2))
		return true;
	return block->in_traceback &&
	       starts_exception(slice_from(line->indented, block->column), ends_frames);
}

static bool is_in_traceback(const struct error_block *block, const struct printed_line *line)
{
	return block->in_traceback &&
	       (printed_indent(line) >= 2 ||
		slice_starts(slice_from(line->indented, block->column), S("  ")));
}

/* Stack frames of any language, and the indented rest of a message. */
static bool is_trailer(const struct error_block *block, const struct printed_line *line)
{
	return block->in_trailer && (printed_indent(line) >= 2 || *line->indented.ptr == '\t' ||
				     (printed_indent(line) && !is_letter(*line->text.ptr)) ||
				     slice_find(line->text, S("0x")));
}

static bool is_chore(struct slice text, enum cause cause)
{
	static const char *const tools[] = { "cp: ",   "mv: ",    "rm: ",   "ls: ",  "cat: ",
					     "grep: ", "tail: ",  "head: ", "tar: ", "rsync: ",
					     "du: ",   "chmod: ", "sed: ",  "awk: ", "gzip: " };

	for (size_t i = 0; cause == CAUSE_MISSING_FILE && i < COUNT_OF(tools); i++)
		if (slice_starts(text, slice_of(tools[i])))
			return true;
	return false;
}

static void report(struct error_blocks *b, struct error_block *block,
		   const struct printed_line *line)
{
	const struct output_finding *finding = &block->last;
	bool is_fatal = finding->role == ROLE_FATAL;

	block->last.names_rank = line && rank_in_line(line) != NO_RANK;
	failure_note(&b->tracker, *finding);
	ranks_note(b->ranks, finding, line, b->tracker.now);
	block->awaits_message = false;
	if (finding->role != ROLE_ERROR && finding->role != ROLE_STOP)
		block->in_trailer = TRAILING_LINES;
	if (block->after_rule)
		block->in_box = BOX_LINES;
	/* To learn whether that rank goes on. */
	if (is_fatal && finding->rank != NO_RANK)
		b->attention = MAX(b->attention, lines_until_stall(&b->tracker));
}

/* The line after a header is its message, and the better of the two is the finding. */
static void take_message(struct error_blocks *b, struct error_block *block,
			 const struct printed_line *line, struct meaning meaning)
{
	struct output_finding *finding = &block->last;

	finding->detail = line->place;
	if (!cause_is_specific(finding->cause)) {
		finding->detail = finding->place;
		finding->place = line->place;
		finding->cause = meaning.cause ? meaning.cause : finding->cause;
		finding->role = meaning.role == ROLE_CONSEQUENCE ? meaning.role : finding->role;
	}
	block->in_message = finding->is_exception ? MESSAGE_LINES : HEADED_MESSAGE_LINES;
	report(b, block, line);
}

/* A message that only says that something failed may go on to say what. */
static bool continues_message(struct error_blocks *b, struct error_block *block,
			      const struct printed_line *line, struct meaning meaning)
{
	struct output_finding *last = &block->last;
	bool tells_cause = cause_is_specific(meaning.cause);

	if (!block->in_message || cause_is_specific(last->cause) ||
	    is_chore(line->text, meaning.cause) ||
	    (meaning.role != ROLE_WORK && meaning.role != ROLE_HINT && meaning.role != ROLE_ERROR))
		return false;
	if (tells_cause ||
	    (!last->detail.len && (meaning.role != ROLE_WORK || printed_indent(line))))
		last->detail = line->place;
	if (tells_cause)
		last->cause = meaning.cause;
	failure_amend(&b->tracker, last);
	return tells_cause;
}

static uint32_t shape_of(struct slice text)
{
	uint32_t hash = 0;

	for (size_t i = 0; i < MIN(text.len, RULE_WIDTH); i++)
		if (is_letter(text.ptr[i]))
			hash = hash * 31 + (uint32_t)text.ptr[i];
	return hash;
}

static bool is_setup(struct slice text, enum cause cause)
{
	static const char *const words[] = { "module:", "module(s)", "modulefile",
					     "Lmod",    "conda",     "activate" };

	for (size_t i = 0; cause == CAUSE_MISSING_SOFTWARE && i < COUNT_OF(words); i++)
		if (slice_find(text, slice_of(words[i])))
			return true;
	return false;
}

static struct output_finding finding_of(const struct printed_line *line, struct meaning meaning)
{
	struct output_finding finding = {
		line->place,
		.shape = shape_of(slice_between(meaning.mark.ptr, slice_end(line->text))),
		.role = meaning.role,
		.cause = meaning.cause,
		.rank = line->rank,
		.is_chore = is_chore(line->text, meaning.cause),
		.is_setup = is_setup(line->text, meaning.cause),
	};

	if (finding.is_chore && finding.role == ROLE_FATAL)
		finding.role = ROLE_ERROR;
	return finding;
}

static void take_error(struct error_blocks *b, struct error_block *block,
		       const struct printed_line *line, struct output_finding finding)
{
	bool is_root = finding.role <= ROLE_HEADER;

	block->awaits_message =
		finding.role == ROLE_HEADER || (is_root && slice_ends(line->text, S(":")));
	block->in_message = is_root && !finding.is_exception ? MESSAGE_LINES : 0;
	block->last = finding;
	if (finding.role == ROLE_HEADER)
		block->last.role = ROLE_FATAL;
	if (!block->awaits_message)
		report(b, block, line);
}

static void take_exception(struct error_blocks *b, struct error_block *block,
			   const struct printed_line *line, struct meaning meaning)
{
	struct output_finding finding = finding_of(line, meaning);

	finding.is_exception = true;
	finding.is_chained = block->is_chained;
	/* conda words its errors as exceptions, and the script goes on. */
	if (!block->in_traceback && meaning.role == ROLE_ERROR &&
	    meaning.cause == CAUSE_MISSING_SOFTWARE) {
		finding.is_exception = false;
	} else if (meaning.role < ROLE_CONSEQUENCE) {
		finding.role = ROLE_FATAL;
		finding.cause = meaning.cause ? meaning.cause : CAUSE_PROGRAM_ERROR;
	}
	if (block->starts_program && finding.cause == CAUSE_MISSING_FILE)
		finding.cause = CAUSE_MISSING_SOFTWARE;
	/* What comes of a consequence is one too. */
	if (block->is_chained && block->last.role >= ROLE_CONSEQUENCE &&
	    finding.cause == CAUSE_PROGRAM_ERROR) {
		finding.role = block->last.role;
		finding.cause = block->last.cause;
	}
	if (block->is_ignored || meaning.role == ROLE_HARMLESS) {
		finding.role = ROLE_HINT;
		failure_note(&b->tracker, finding);
	} else {
		take_error(b, block, line, finding);
	}
	block->in_traceback = block->is_chained = block->is_ignored = false;
}

static void take_work(struct error_blocks *b, struct error_block *block,
		      const struct printed_line *line, struct meaning meaning)
{
	if (meaning.role == ROLE_PROGRESS)
		block->in_box = block->in_message = 0;
	if (block->in_box)
		return;
	if (is_trailer(block, line) && meaning.role != ROLE_PROGRESS) {
		block->in_trailer--;
		return;
	}
	if (meaning.role == ROLE_HINT)
		failure_note(&b->tracker, finding_of(line, meaning));
	failure_note_work(&b->tracker, meaning.role, line->place, line->rank);
	ranks_note_work(b->ranks, line);
	block->in_trailer = 0;
	block->in_traceback -= block->in_traceback > 0;
	if (!block->in_traceback)
		block->is_chained = block->is_ignored = false;
}

static void open_traceback(struct error_block *block, const struct printed_line *line,
			   struct meaning meaning)
{
	block->in_traceback = TRACEBACK_LINES;
	block->column = (uint32_t)(meaning.mark.ptr - line->indented.ptr);
	block->is_chained |= meaning.role == ROLE_CHAIN;
	block->is_ignored |= meaning.role == ROLE_IGNORED;
	block->in_message = 0;
}

static void take_line(struct error_blocks *b, struct error_block *block,
		      const struct printed_line *line, struct meaning meaning)
{
	bool is_own = is_exception(block, line, meaning.role);
	bool is_frame = !is_own && (meaning.role == ROLE_NEUTRAL || is_in_traceback(block, line));

	if (block->awaits_message) {
		/* A header may take two lines. */
		if (meaning.role == ROLE_HEADER && !is_own && !cause_is_specific(meaning.cause))
			return;
		if (!is_frame && meaning.role <= ROLE_CONSEQUENCE &&
		    meaning.role != ROLE_PROGRESS) {
			take_message(b, block, line, meaning);
			return;
		}
		/* A traceback ends in its own message. */
		if (meaning.role == ROLE_TRACEBACK && !cause_is_specific(block->last.cause))
			block->awaits_message = false;
		else
			report(b, block, NULL);
	}
	block->follows_frame = is_frame;
	if (is_frame)
		block->starts_program = slice_starts(line->text, S("raise child_exception"));
	if (meaning.role >= ROLE_TRACEBACK)
		open_traceback(block, line, meaning);
	else if (is_own)
		take_exception(b, block, line, meaning);
	else if (is_frame || continues_message(b, block, line, meaning))
		return;
	else if (meaning.role >= ROLE_ERROR)
		take_error(b, block, line, finding_of(line, meaning));
	else
		take_work(b, block, line, meaning);
}

void error_blocks_read(struct error_blocks *b, const struct printed_line *line,
		       struct meaning meaning)
{
	struct error_block *block = block_of(b, line->rank);

	if (!line->text.len) {
		/* A rule opens a box, or closes the one that an error is in. */
		if (slice_trim(line->indented).len >= RULE_WIDTH &&
		    !slice_has(slice_trim(line->indented), ' ')) {
			block->after_rule = block->in_box ? 0 : 2;
			block->in_box = 0;
		}
		return;
	}
	take_line(b, block, line, meaning);
	if (meaning.role >= ROLE_ERROR || block->in_traceback || block->in_trailer)
		b->attention = MAX(b->attention, BOX_LINES);
	block->in_message -= block->in_message > 0;
	block->in_box -= block->in_box > 0;
	block->after_rule -= block->after_rule > 0;
}

struct failure error_blocks_finish(struct error_blocks *b)
{
	vec_each(block, &b->blocks)
		if (block->awaits_message)
			report(b, block, NULL);

	struct failure failure = failure_choose(&b->tracker);

	ranks_end_file(b->ranks, &failure, lines_until_stall(&b->tracker));
	b->tracker = (struct failure_tracker){ b->tracker.ending };
	b->blocks.len = b->attention = 0;
	return failure;
}
