/*
 * Finds the longest plain text in each top-level alternative of a pattern. A wrong answer would
 * lose lines, so this gives up on any syntax that it does not know.
 */
#include "text/regex.h"

struct regex_walk {
	struct slice rest;
	int depth;
	struct buf run, longest;
};

static void walk_release(struct regex_walk *w)
{
	buf_release(&w->run);
	buf_release(&w->longest);
}

static char take(struct regex_walk *w)
{
	char c = *w->rest.ptr;

	w->rest = slice_from(w->rest, 1);
	return c;
}

static bool next_is(const struct regex_walk *w, struct slice bytes)
{
	return w->rest.len && slice_has(bytes, *w->rest.ptr);
}

static void skip_all(struct regex_walk *w, struct slice bytes)
{
	while (next_is(w, bytes))
		take(w);
}

static void end_run(struct regex_walk *w)
{
	if (w->run.len > w->longest.len)
		buf_set(&w->longest, buf_slice(&w->run));
	w->run.len = 0;
}

static void add_literal(struct regex_walk *w, char c)
{
	if (!w->depth && c >= ' ' && c <= '~')
		buf_addc(&w->run, c);
	else
		end_run(w);
}

/* Other letters and digits take arguments, or change how the pattern is read. */
static bool escape_is_simple(const struct regex_walk *w)
{
	return w->rest.len && (!is_word(*w->rest.ptr) || next_is(w, S("AbBdDefhHnrRsStvVwWzZ")));
}

static bool take_escape(struct regex_walk *w)
{
	if (!escape_is_simple(w))
		return false;

	char c = take(w);

	if (is_word(c))
		end_run(w);
	else
		add_literal(w, c);
	return true;
}

static bool take_class(struct regex_walk *w)
{
	end_run(w);
	slice_skip(&w->rest, S("^"));
	slice_skip(&w->rest, S("]"));
	while (w->rest.len) {
		char c = take(w);

		if (c == ']')
			return true;
		if (c == '\\') {
			if (!escape_is_simple(w))
				return false;
			take(w);
		} else if (c == '[' && slice_skip(&w->rest, S(":"))) {
			skip_all(w, S("^abcdefghijklmnopqrstuvwxyz"));
			if (!slice_skip(&w->rest, S(":]")))
				return false;
		}
	}
	return false;
}

static bool open_group(struct regex_walk *w)
{
	end_run(w);
	w->depth++;
	if (!slice_skip(&w->rest, S("?")))
		return !next_is(w, S("*"));
	if (next_is(w, S("=!<>|P")))
		return true;
	skip_all(w, S("imsU-"));
	return next_is(w, S(":)"));
}

static bool end_alternative(struct regex_walk *w, struct buf *out)
{
	end_run(w);
	if (!w->longest.len)
		return false;
	buf_add(out, buf_slice(&w->longest));
	buf_addc(out, '\n');
	w->longest.len = 0;
	return true;
}

static bool take_item(struct regex_walk *w, struct buf *out)
{
	char c = take(w);

	if (c == '\\')
		return take_escape(w);
	if (c == '[')
		return take_class(w);
	if (c == '(')
		return open_group(w);
	if (c == '|')
		return w->depth || end_alternative(w, out);
	if (c == '{')
		skip_all(w, S("0123456789, \t"));
	if (slice_has(S("?*+{"), c) && w->run.len)
		w->run.len--;
	if (slice_has(S("?*+{}.^$)"), c))
		end_run(w);
	else
		add_literal(w, c);
	w->depth -= c == ')';
	return true;
}

bool regex_literals(struct slice pattern, struct buf *out)
{
	AUTO(walk_release) struct regex_walk w = { pattern };

	while (w.rest.len)
		if (!take_item(&w, out))
			return false;
	return !w.depth && end_alternative(&w, out);
}
