/* The search index of a WebHelp manual, and its lists of pages. */
#include <fnmatch.h>
#include <inttypes.h>

#include "formats/reader.h"
#include "formats/webhelp/statements.h"
#include "text/token.h"

enum { PROBED_BYTES = 256 << 10, HOPELESS = 20 };

static bool take_number(struct slice *in, uint64_t *number)
{
	struct slice digits;

	slice_cut(in, '*', &digits);
	return slice_to_u64(slice_trim(digits), number) && *number <= INT64_MAX;
}

bool posting_parse(struct slice text, struct posting *out)
{
	bool scored = slice_has(text, '*');
	uint64_t score = 0;

	if (!take_number(&text, &out->page))
		return false;

	bool negative = slice_skip(&text, S("-"));

	if (scored && !take_number(&text, &score))
		return false;
	out->score = negative ? -(int64_t)score : (int64_t)score;
	/* Only positions may follow: another star means that a comma is lost. */
	return !slice_has(text, '*');
}

static const char *entry_problem(enum manual_table table, struct slice key, struct slice value)
{
	struct posting posting;
	struct slice item;

	if (table == MANUAL_TITLES || table == MANUAL_PATHS)
		return slice_to_u64(key, &posting.page) ? NULL : "its key is not a page's number";
	while (slice_next(&value, ',', &item))
		if (!posting_parse(item, &posting))
			return "expected PAGE*SCORE, separated by commas";
	return NULL;
}

/* What the start of a file holds. */
struct statement_census {
	size_t entries, stems;
	size_t telling; /* entries that no other script would have */
	size_t foreign;
};

static const char *count_entry(void *context, enum manual_table table, struct slice key,
			       struct slice value)
{
	struct statement_census *c = context;
	const char *problem = entry_problem(table, key, value);

	if (problem)
		return problem;
	c->entries++;
	c->stems += table == MANUAL_STEMS;
	c->telling += table == MANUAL_STEMS
			      ? slice_has(value, '*')
			      : slice_find(value, S("@@@")) || slice_find(value, S(".htm"));
	return NULL;
}

static void count_damage(void *context, enum manual_table table, UNUSED const char *problem,
			 UNUSED uint64_t lines_back)
{
	((struct statement_census *)context)->foreign += table == MANUAL_NONE;
}

/* An entry's value is a string. */
static bool may_hold_entry(struct slice line)
{
	return slice_has(line, '"') || slice_has(line, '\'');
}

static bool is_webhelp(const struct file_head *whole, const char *file_name,
		       struct statement_census *c)
{
	AUTO(statements_release) struct statements s = { count_entry, count_damage, c };
	struct slice head = without_bom(slice_head(whole->text, PROBED_BYTES));
	struct slice line;

	if (slice_starts(head, S(MANUAL_BANNER))) {
		c->stems++;
		return true;
	}

	bool declared = slice_starts(head, S("var indexerLanguage")) ||
			slice_starts(head, S("//List of files which are indexed")) ||
			!fnmatch("htmlFile*List.js", file_name, 0);
	bool named = slice_ends(slice_of(file_name), S(".js")) &&
		     !fnmatch("*index-[0-9]*.js", file_name, 0);

	if (!declared && !named && !(slice_has(head, '=') && head_shows(whole, may_hold_entry)))
		return false;
	while (c->foreign < c->entries + HOPELESS && slice_next(&head, '\n', &line))
		statements_line(&s, line);
	if (declared || (named && c->telling))
		return c->entries;
	return c->foreign < (named || c->telling ? c->entries : 0);
}

bool webhelp_is_index(struct slice text, const char *file_name)
{
	AUTO_HEAD head = file_head_of(slice_head(text, PROBED_BYTES));
	struct statement_census c = { 0 };

	return is_webhelp(&head, file_name, &c) && c.stems;
}

static int webhelp_probe(const struct file_head *head, const struct file_info *file)
{
	return is_webhelp(head, file->file_name, &(struct statement_census){ 0 }) ? 99 : 0;
}

struct webhelp {
	struct statements statements;
	uint32_t source;
	struct sink *sink;
	size_t line;        /* in the window */
	struct buf started; /* the tables that have had an entry */
	struct buf plain_key, key;
};

static void put_fact(struct webhelp *w, enum manual_table table, struct slice key,
		     struct slice value)
{
	manual_key(&w->key, table, w->source, key);
	sink_fact(w->sink, FACT_MANUAL, buf_slice(&w->key), value);
}

static const char *store_entry(void *context, enum manual_table table, struct slice key,
			       struct slice value)
{
	struct webhelp *w = context;
	const char *problem = entry_problem(table, key, value);
	const char letter = (char)table;

	if (problem)
		return problem;
	if (!slice_has(buf_slice(&w->started), letter)) {
		buf_addc(&w->started, letter);
		put_fact(w, MANUAL_STARTS, (struct slice){ &letter, 1 }, S(""));
	}
	w->plain_key.len = 0;
	text_fold(&w->plain_key, key);
	put_fact(w, table, buf_slice(&w->plain_key), value);
	return NULL;
}

static void warn(void *context, enum manual_table table, const char *problem, uint64_t lines_back)
{
	struct webhelp *w = context;
	const char *what =
		table ? "a damaged entry is left out" : "not an entry of a WebHelp index";
	bool in_window = lines_back <= w->line;

	sink_line(w->sink, in_window ? w->line - lines_back : w->line);
	if (in_window)
		sink_warn(w->sink, "%s: %s", what, problem);
	else
		sink_warn(w->sink, "%s: %s (it starts %" PRIu64 " lines earlier)", what, problem,
			  lines_back);
	sink_line(w->sink, w->line);
}

static void *webhelp_open(UNUSED struct slice head, const struct file_info *file)
{
	struct webhelp *w = NEW(struct webhelp);

	w->statements = (struct statements){ store_entry, warn, w };
	w->source = file->source;
	return w;
}

static void webhelp_close(void *state)
{
	struct webhelp *w = state;

	statements_release(&w->statements);
	buf_release(&w->started);
	buf_release(&w->plain_key);
	buf_release(&w->key);
	free(w);
}

static size_t webhelp_read(void *state, const struct window *window, struct sink *sink)
{
	struct webhelp *w = state;

	w->sink = sink;
	for (size_t i = 0; i < window->count; i++) {
		w->line = i;
		sink_line(sink, i);
		statements_line(&w->statements, window->lines[i]);
	}
	if (window->last && window->count)
		statements_end(&w->statements);
	return window->count;
}

const struct reader webhelp_reader = {
	.name = "webhelp",
	.summary = "a WebHelp manual's search index, htmlFileInfoList.js and htmlFileList.js",
	.kind = READS_MANUAL,
	.probe = webhelp_probe,
	.open = webhelp_open,
	.close = webhelp_close,
	.read = webhelp_read,
};
