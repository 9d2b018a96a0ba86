/*
 * Finds a piece in each distinct string and host, and in the column of fractions. The table of
 * words cannot answer: it leaves out `error123`, and splits at control bytes that BERT deletes.
 * In plain ASCII a piece stands as it is spelled, so a text search spares most of the tokenizing.
 */
#include "language/piece_query.h"

#include "base/cancel.h"
#include "base/vectorised.h"
#include "db/segment/chunk.h"
#include "db/segment/host_index.h"
#include "language/language.h"
#include "language/line_pieces.h"

/* Marks of a string or a host. */
enum { HOLDS = 1, MAY_JOIN = 2, KNOWN = 4 };

struct piece_state {
	const struct language *language;
	uint32_t id;
	struct wordpiece *tokenizer; /* NULL if the vocabulary lacks the piece */
	struct matcher *matcher;     /* for its spelling; NULL for [UNK], which has none */
	struct slice spelling;
	bool in_fractions;
	uint8_t *hosts;
	struct buf strings, text;
	struct piece_ids ids;
};

/* Whether a fraction, which is digits and perhaps a Z, could hold the spelling. */
static bool fits_fraction(struct slice spelling)
{
	slice_chop(&spelling, S("z"));
	while (spelling.len && is_digit(*spelling.ptr))
		spelling = slice_from(spelling, 1);
	return !spelling.len;
}

static int piece_start(const struct query *query, const struct snapshot *snapshot, void **state,
		       struct error *err)
{
	struct slice piece = query_text(query);
	struct piece_state *s = *state = NEW(struct piece_state);

	TRY(language_get_vocabulary(snapshot, &s->language, err));
	s->id = vocabulary_find(s->language->vocabulary, piece);
	if (s->id == PIECE_NONE)
		return 0;
	s->tokenizer = wordpiece_new(s->language->vocabulary);
	s->hosts = xcalloc(intern_count(&snapshot->hosts->names), 1);
	slice_skip(&piece, S(PIECE_CONTINUES));
	s->spelling = s->id == vocabulary_unknown(s->language->vocabulary) ? S("") : piece;
	s->matcher = s->spelling.len ? matcher_new(s->spelling, MATCH_SUBSTRING) : NULL;
	s->in_fractions = fits_fraction(s->spelling);
	return 0;
}

static void piece_stop(void *state)
{
	struct piece_state *s = state;

	wordpiece_free_p(&s->tokenizer);
	matcher_free_p(&s->matcher);
	shared_drop(s->language);
	free(s->hosts);
	buf_release(&s->strings);
	buf_release(&s->text);
	vec_release(&s->ids);
	free(s);
}

static bool holds(struct piece_state *s, struct slice text)
{
	s->ids.len = 0;
	wordpiece_ids(s->tokenizer, text, &s->ids);
	vec_each(id, &s->ids)
		if (*id == s->id)
			return true;
	return false;
}

/* Whether normalising it changes nothing but case and the kind of spaces. */
VECTORISED static bool is_plain(struct slice text)
{
	unsigned char odd = 0;

	for (size_t i = 0; i < text.len; i++) {
		char c = text.ptr[i];

		odd |= ((unsigned char)(c - ' ') > '~' - ' ') & (c != '\t') & (c != '\n') &
		       (c != '\r');
	}
	return !odd;
}

static struct slice without_holes(struct piece_state *s, struct slice header)
{
	buf_set(&s->text, header);
	vec_each(c, &s->text)
		if ((unsigned char)*c <= HOLE_FRACTION)
			*c = ' ';
	return buf_slice(&s->text);
}

/* A place in the first string from the i-th on that has the spelling, or the block's end. */
static const char *next_spelled(struct piece_state *s, const struct block *block, uint32_t i)
{
	struct slice rest = slice_from(buf_slice(&block->text), block->starts.at[i]);
	const char *at = s->matcher ? matcher_find(s->matcher, rest) : rest.ptr;

	return at ? at : slice_end(rest);
}

/* Returns all the marks that it made. */
static unsigned mark_block(struct piece_state *s, const struct block *block, bool headers)
{
	bool plain = headers || is_plain(buf_slice(&block->text));
	const char *spelled = NULL;
	unsigned all = 0;

	for (uint32_t i = 0; i < block->count; i++) {
		struct slice text = block_string(block, i);
		unsigned mark = headers && header_may_join(text) ? MAY_JOIN : 0;

		if (!spelled || spelled < text.ptr)
			spelled = next_spelled(s, block, i);
		if (spelled <= slice_end(text) || (!plain && !is_plain(text)))
			mark |= holds(s, headers ? without_holes(s, text) : text) ? HOLDS : 0;
		s->strings.at[block->first + i] = (char)mark;
		all |= mark;
	}
	return all;
}

/* Passes over the blocks that no line of the set uses, and gives the pages with a marked string. */
static int mark_strings(struct piece_state *s, struct scan *scan, const struct lineset *set,
			uint64_t *marked, struct error *err)
{
	const struct segment *segment = scan->segment;
	uint64_t pages = lineset_pages(set);

	buf_room(&s->strings, segment->headers + segment->messages);
	/* Reading the first block loads the pages of all. */
	for (uint32_t i = 0; i < segment->sections[SECTION_BLOCKS].chunks; i++) {
		const struct block *block;

		if (i && !(scan->block_pages.at[i] & pages))
			continue;
		TRY(cancel_check(err));
		TRY(scan_block(scan, i, &block, err));
		if (mark_block(s, block, block->first < segment->headers))
			*marked |= block->pages;
	}
	return 0;
}

static unsigned host_mark(struct piece_state *s, const struct scan *scan, uint32_t host)
{
	if (!s->hosts[host]) {
		struct slice name = intern_text(&scan->snapshot->hosts->names, host);

		s->hosts[host] =
			KNOWN | (holds(s, name) ? HOLDS : 0) | (host_may_join(name) ? MAY_JOIN : 0);
	}
	return s->hosts[host] & ~KNOWN;
}

/* 1 if any host of the segment has a mark. */
static int mark_hosts(struct piece_state *s, struct scan *scan, struct error *err)
{
	uint32_t count = intern_count(&scan->snapshot->hosts->names);
	struct wire runs;

	TRY(scan_hosts(scan, &runs, err));
	for (struct range run = { 0 }; get_run(&runs, &run, count);)
		for (uint32_t host = MAX(run.start, 1); host < run.end; host++)
			if (host_mark(s, scan, host))
				return 1;
	return runs.bad ? segment_damaged(scan->snapshot->store, scan->segment, err) : 0;
}

static int fraction_holds(struct piece_state *s, struct scan *scan, uint32_t line, uint32_t flags,
			  struct error *err)
{
	char room[FRACTION_ROOM];
	uint32_t nanos;

	TRY(scan_value(scan, COLUMN_NANOS, line, &nanos, err));

	struct slice text = fraction_text(room, nanos, flags);
	struct slice digits = s->spelling;

	slice_chop(&digits, S("z"));
	return (!digits.len || slice_find(text, digits)) && holds(s, text);
}

static int line_holds(struct piece_state *s, struct scan *scan, uint32_t line, struct error *err)
{
	uint32_t header;
	uint32_t message;
	uint32_t flags;
	uint32_t host;

	TRY(scan_value(scan, COLUMN_HEADER, line, &header, err));
	TRY(scan_value(scan, COLUMN_MESSAGE, line, &message, err));
	TRY(scan_value(scan, COLUMN_FLAGS, line, &flags, err));

	unsigned marks =
		(uint8_t)(s->strings.at[header] | s->strings.at[scan->segment->headers + message]);

	if (flags & FLAG_HOST_IN_TEXT) {
		TRY(scan_value(scan, COLUMN_HOST, line, &host, err));
		marks |= host_mark(s, scan, host);
	}
	if (marks & MAY_JOIN) {
		s->text.len = 0;
		TRY(scan_line(scan, line, &s->text, err));
		return holds(s, buf_slice(&s->text));
	}
	if (marks || !s->in_fractions || !(flags & FLAG_DIGITS))
		return marks & HOLDS;
	return fraction_holds(s, scan, line, flags, err);
}

static int piece_keep(UNUSED const struct query *query, void *state, struct scan *scan,
		      struct lineset *set, struct error *err)
{
	struct piece_state *s = state;
	bool any = false;

	if (!s->tokenizer)
		return 0;

	bool in_fractions = s->in_fractions && scan->segment->fraction_widths & ANY_FRACTION;
	int anywhere = in_fractions ? 1 : mark_hosts(s, scan, err);
	uint64_t pages = anywhere ? UINT64_MAX : 0;

	TRY(anywhere);
	TRY(mark_strings(s, scan, set, &pages, err));
	lineset_keep_pages(set, pages);
	lineset_each(line, set) {
		int found = line_holds(s, scan, line, err);

		TRY(found);
		any |= found;
		if (!found)
			lineset_remove(set, line);
	}
	return any;
}

struct query *query_piece(struct slice piece)
{
	static const struct query_type type = { piece_start, piece_stop, piece_keep };
	struct query *query = query_new_text(&type, COST_STRINGS, sizeof(*query), piece);

	query->unsettled = true; /* `learn` may run again */
	return query;
}
