#include "text/regex_syntax.h"

#include "text/unicode.h"

enum { DEEPEST_GROUP = 63 };

struct regex_splitter {
	struct slice rest;
	uint64_t ignores_case; /* a bit for each open group, the innermost lowest */
	int depth;
};

void regex_elements_release(struct regex_elements *elements)
{
	vec_release(&elements->list);
}

/* Steps over the next byte if it is one of these. */
static bool skip_one(struct slice *rest, struct slice bytes)
{
	return rest->len && slice_has(bytes, *rest->ptr) && slice_take(rest, 1).len;
}

static void skip_word(struct slice *rest)
{
	while (rest->len && is_word(*rest->ptr))
		slice_take(rest, 1);
}

static enum element_kind take_character(struct slice *rest)
{
	char c = *rest->ptr;

	char_take(rest);
	return c >= ' ' && c <= '~' ? ELEMENT_LITERAL : ELEMENT_CLASS;
}

/* After the backslash. Other letters and digits take arguments, or change what follows. */
static bool take_escape(struct slice *rest, enum element_kind *kind)
{
	if (skip_one(rest, S("dDefhHnrRsStvVwW")))
		*kind = ELEMENT_CLASS;
	else if (skip_one(rest, S("bB")))
		*kind = ELEMENT_BOUNDARY;
	else if (skip_one(rest, S("A")))
		*kind = ELEMENT_LINE_START;
	else if (skip_one(rest, S("zZ")))
		*kind = ELEMENT_LINE_END;
	else if (rest->len && !is_word(*rest->ptr))
		*kind = take_character(rest);
	else
		return false;
	return true;
}

/* After the bracket. */
static bool take_class(struct slice *rest)
{
	slice_skip(rest, S("^"));
	slice_skip(rest, S("]"));
	while (rest->len) {
		if (slice_skip(rest, S("]")))
			return true;
		if (slice_skip(rest, S("\\"))) {
			if (!take_escape(rest, &(enum element_kind){ 0 }))
				return false;
		} else if (slice_skip(rest, S("[:"))) {
			slice_skip(rest, S("^"));
			skip_word(rest);
			if (!slice_skip(rest, S(":]")))
				return false;
		} else {
			slice_take(rest, 1);
		}
	}
	return false;
}

/* Takes an opening such as `(?i)` or `(?s-i:` if it ends with that byte. */
static bool take_options(struct slice *in, struct slice end, uint64_t *ignores_case)
{
	struct slice rest = *in;
	uint64_t bits = *ignores_case;

	if (!slice_skip(&rest, S("(?")))
		return false;
	for (bool is_on = true; !slice_skip(&rest, end);) {
		if (slice_skip(&rest, S("i")))
			bits = (bits & ~(uint64_t)1) | is_on;
		else if (slice_skip(&rest, S("-")))
			is_on = false;
		else if (!skip_one(&rest, S("msU"))) /* which change nothing about a line's match */
			return false;
	}
	*in = rest;
	*ignores_case = bits;
	return true;
}

static bool open_group(struct regex_splitter *s, enum element_kind *kind)
{
	struct slice *rest = &s->rest;

	*kind = ELEMENT_GROUP;
	s->ignores_case = s->ignores_case << 1 | (s->ignores_case & 1);
	if (++s->depth > DEEPEST_GROUP)
		return false;
	if (take_options(rest, S(":"), &s->ignores_case) || slice_skip(rest, S("(?|")))
		return true;
	if (slice_skip(rest, S("(?=")) || slice_skip(rest, S("(?!")) ||
	    slice_skip(rest, S("(?<=")) || slice_skip(rest, S("(?<!"))) {
		*kind = ELEMENT_LOOKAROUND;
		return true;
	}
	if (slice_skip(rest, S("(?>"))) {
		*kind = ELEMENT_ATOMIC_GROUP;
		return true;
	}
	if (slice_skip(rest, S("(?<")) || slice_skip(rest, S("(?P<"))) {
		skip_word(rest);
		return slice_skip(rest, S(">"));
	}
	slice_take(rest, 1);
	return !skip_one(rest, S("?*"));
}

/* Releases of PCRE2 differ on whether `{,3}` and `{ 3 }` are quantifiers, so those count too. */
static bool starts_quantifier(struct slice rest)
{
	return skip_one(&rest, S("?*+")) ||
	       (slice_skip(&rest, S("{")) && skip_one(&rest, S("0123456789, \t")));
}

static bool take_quantifier(struct slice *rest, struct regex_element *e)
{
	uint64_t least = slice_starts(*rest, S("+"));
	uint64_t most = slice_starts(*rest, S("?")) ? 1 : WITHOUT_LIMIT;

	if (!skip_one(rest, S("?*+"))) {
		slice_skip(rest, S("{"));
		if (!slice_take_u64(rest, &least))
			return false;
		if (slice_skip(rest, S(",")))
			slice_take_u64(rest, &most);
		else
			most = least;
		if (!slice_skip(rest, S("}")))
			return false;
	}
	e->least = (uint32_t)least;
	e->most = (uint32_t)most;
	e->is_possessive = slice_starts(*rest, S("+"));
	skip_one(rest, S("?+"));
	return true;
}

static bool take_element(struct regex_splitter *s, enum element_kind *kind)
{
	struct slice *rest = &s->rest;

	*kind = ELEMENT_CLASS;
	if (starts_quantifier(*rest))
		return false;
	if (slice_starts(*rest, S("(")))
		return open_group(s, kind);
	if (slice_skip(rest, S("\\")))
		return take_escape(rest, kind);
	if (slice_skip(rest, S("[")))
		return take_class(rest);
	if (slice_skip(rest, S(")"))) {
		*kind = ELEMENT_CLOSE;
		s->ignores_case >>= 1;
		return s->depth--;
	}
	if (!rest->len)
		*kind = ELEMENT_END;
	else if (slice_skip(rest, S("|")))
		*kind = ELEMENT_BAR;
	else if (slice_skip(rest, S("^")))
		*kind = ELEMENT_LINE_START;
	else if (slice_skip(rest, S("$")))
		*kind = ELEMENT_LINE_END;
	else if (!slice_skip(rest, S(".")))
		*kind = take_character(rest);
	return true;
}

bool regex_split(struct slice pattern, struct regex_elements *out)
{
	struct regex_splitter s = { pattern };

	do {
		while (take_options(&s.rest, S(")"), &s.ignores_case))
			;

		struct regex_element e = { .text = s.rest, .least = 1, .most = 1 };

		e.ignores_case = s.ignores_case & 1;
		if (!take_element(&s, &e.kind))
			return false;
		e.text.len -= s.rest.len;
		if (starts_quantifier(s.rest) &&
		    (opens_group(e.kind) || e.kind == ELEMENT_BAR || !take_quantifier(&s.rest, &e)))
			return false;
		vec_push(&out->list, e);
	} while (vec_last(&out->list)->kind != ELEMENT_END);
	return !s.depth;
}
