#include "formats/webhelp/statements.h"

enum action { ENTRY, ELEMENT, SETTING, OPEN };

/* A shape has a byte for each token: its kind, or k for a key, which is a word or a string. */
static const struct statement_form {
	const char *shape;
	enum action action;
	char closer;
} forms[] = {
	{ "w[k]=s", ENTRY }, { "w.k=s", ENTRY }, { "w=s", SETTING },    { "w=w", SETTING },
	{ "w={", OPEN },     { "w=[", OPEN },    { "k:s", ENTRY, '}' }, { "s", ELEMENT, ']' },
};

void statements_release(struct statements *s)
{
	buf_release(&s->lexer.text);
	buf_release(&s->name);
	buf_release(&s->key);
}

static enum manual_table table_named(struct slice name)
{
	uint64_t number;

	if (slice_eq(name, S("fil")) || slice_eq(name, S("htmlFileInfoList")))
		return MANUAL_TITLES;
	if (slice_eq(name, S("fl")) || slice_eq(name, S("htmlFileList")))
		return MANUAL_PATHS;
	if (slice_eq(name, S("w")) ||
	    (slice_skip(&name, S("index")) && slice_to_u64(name, &number)))
		return MANUAL_STEMS;
	return MANUAL_NONE;
}

/* Whether a token between statements only declares the data, or wraps it as a module. */
static bool is_wrapping(const struct statements *s, char kind)
{
	static const char *const words[] = { "var",      "let",   "const",  "define",
					     "function", "Array", "Object", "use strict" };

	if (s->closer)
		return kind == ',';
	if (kind != JS_WORD && kind != JS_STRING)
		return slice_has(S(";,(){}"), kind);
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (slice_eq(buf_slice(&s->lexer.text), slice_of(words[i])))
			return true;
	return false;
}

/* The first form that the statement may still turn out to have, or NULL. */
static const struct statement_form *form_of(const struct statements *s)
{
	for (const struct statement_form *form = forms; form < forms + COUNT_OF(forms); form++) {
		size_t i = 0;

		while (i < s->tokens && (form->shape[i] == s->shape[i] ||
					 (form->shape[i] == 'k' &&
					  (s->shape[i] == JS_WORD || s->shape[i] == JS_STRING))))
			i++;
		if (i == s->tokens && form->closer == s->closer)
			return form;
	}
	return NULL;
}

/* Whether the value ends here. If it goes on, as in "a" + "b", we have only a part of it. */
static bool value_ends(struct slice rest)
{
	size_t i = 0;

	for (; i < rest.len && is_space(rest.ptr[i]); i++)
		if (rest.ptr[i] == '\r')
			return true;
	rest = slice_from(rest, i);
	return !rest.len || slice_has(S(";,)]}"), *rest.ptr) || slice_starts(rest, S("//")) ||
	       slice_starts(rest, S("/*"));
}

static const char *complete(struct statements *s, const struct statement_form *form,
			    struct slice rest)
{
	struct slice name = buf_slice(&s->name);
	struct slice value = buf_slice(&s->lexer.text);

	if (form->action == OPEN) {
		s->closer = form->shape[2] == '{' ? '}' : ']';
		s->elements = 0;
		return NULL;
	}
	if (form->action == SETTING)
		return slice_eq(name, S("doStem")) && slice_eq(value, S("false"))
			       ? s->entry(s->context, MANUAL_UNSTEMMED, S(""), S(""))
			       : NULL;
	if (!value_ends(rest))
		return "something follows its value";
	if (!table_named(name))
		return s->closer ? NULL : "it is not for w, fil or fl";
	if (form->action == ELEMENT) {
		s->key.len = 0;
		buf_add_decimal(&s->key, s->elements);
	}
	return s->entry(s->context, table_named(name), buf_slice(&s->key), value);
}

/* Adds a token to the statement. Gives what is wrong, or NULL. */
static const char *step(struct statements *s, char kind, struct slice rest)
{
	struct slice text = buf_slice(&s->lexer.text);

	if (!s->tokens) {
		s->elements += kind == ',';
		if (kind == s->closer) {
			s->closer = 0;
			return NULL;
		}
		if (is_wrapping(s, kind))
			return NULL;
		if (!s->closer)
			buf_set(&s->name, text);
	} else if (!s->closer && kind == JS_WORD && slice_eq(buf_slice(&s->name), S("return"))) {
		s->tokens = 0;
		return NULL;
	}
	s->shape[s->tokens++] = kind;

	const struct statement_form *form = form_of(s);

	if (!form)
		return kind == JS_BROKEN ? "a string has no end, or a bad escape"
		       : s->closer       ? "expected a string for each member"
					 : "expected NAME[\"key\"]=\"value\"";
	if (form->shape[s->tokens - 1] == 'k')
		buf_set(&s->key, text);
	if (form->shape[s->tokens])
		return NULL;
	s->tokens = 0;
	return complete(s, form, rest);
}

static bool starts_entry(const struct statements *s, char before, struct slice text)
{
	if (s->closer)
		return slice_skip(&text, S(",")) &&
		       (slice_skip(&text, S(" ")), text.len && slice_has(S("\"'"), *text.ptr));
	if (is_word(before) || (!slice_skip(&text, S("w")) && !slice_skip(&text, S("fil")) &&
				!slice_skip(&text, S("fl"))))
		return false;
	return slice_starts(text, S("[")) ||
	       (slice_has(S(";,"), before) && slice_starts(text, S(".")));
}

/* After damage, quotes no longer tell strings from code. So look for what begins an entry. */
static struct slice next_entry(struct statements *s, struct slice damaged)
{
	for (size_t i = 1; i < damaged.len; i++)
		if (starts_entry(s, damaged.ptr[i - 1], slice_from(damaged, i)))
			return slice_from(damaged, i);
	s->elements += slice_ends(slice_trim(damaged), S(","));
	return S("");
}

static void report(struct statements *s, const char *problem)
{
	s->damage(s->context, table_named(buf_slice(&s->name)), problem, s->lines_back);
	s->tokens = 0;
}

void statements_line(struct statements *s, struct slice line)
{
	struct slice start = line; /* of the statement, as far as it is on this line */

	s->lines_back++;
	for (;;) {
		js_skip(&s->lexer, &line);
		if (!s->tokens && !s->lexer.open_quote && line.len) {
			start = line;
			s->lines_back = 0;
		}

		char kind = js_take(&s->lexer, &line);

		if (kind == JS_END)
			return;

		const char *problem = step(s, kind, line);

		if (!problem)
			continue;
		report(s, problem);
		/*
		 * An earlier statement that was cut short may have swallowed the start of this
		 * line's.
		 */
		line = s->lines_back && !value_ends(line) ? start : next_entry(s, start);
	}
}

void statements_end(struct statements *s)
{
	if (s->lexer.in_comment)
		s->damage(s->context, MANUAL_NONE, "the file ends inside a comment", 0);
	else if (s->tokens || s->closer || s->lexer.open_quote)
		report(s, "the file ends too early");
}
