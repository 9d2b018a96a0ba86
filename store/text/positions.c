#include "text/positions.h"

#include "text/regex.h"
#include "text/regex_syntax.h"
#include "text/unicode.h"

/* Quantifiers multiply the work, also of groups that take no position. */
enum { MOST_PIECES = 2000 };

/* A bit for each ASCII byte. */
typedef unsigned __int128 byte_set;
#define BYTE_BIT(byte) ((byte_set)1 << (byte))

/* Some part of the regex. */
struct fragment {
	position_set first, last;
	bool may_be_empty;
};

static const struct fragment empty_fragment = { .may_be_empty = true };

struct position_builder {
	struct positions *out;
	const struct regex_element *elements;
	byte_set *bytes; /* that each element matches; 0 if that is not known yet */
	size_t pieces;
	bool is_too_large;
};

static struct fragment add_position(struct position_builder *b, byte_set bytes)
{
	b->is_too_large |= b->out->count == MOST_POSITIONS;
	if (b->is_too_large)
		return empty_fragment;

	position_set position = (position_set)1 << b->out->count++;

	for (int byte = 0; byte < ASCII_BYTES; byte++)
		if (bytes & BYTE_BIT(byte))
			b->out->of_byte[byte] |= position;
	return (struct fragment){ position, position };
}

static struct fragment concatenate(struct position_builder *b, struct fragment left,
				   struct fragment right)
{
	for (uint32_t i = 0; i < b->out->count; i++)
		if (left.last >> i & 1)
			b->out->follow[i] |= right.first;
	return (struct fragment){ left.first | (left.may_be_empty ? right.first : 0),
				  right.last | (right.may_be_empty ? left.last : 0),
				  left.may_be_empty && right.may_be_empty };
}

static byte_set literal_bytes(char c, bool ignores_case)
{
	return BYTE_BIT(c) | (ignores_case && is_letter(c) ? BYTE_BIT(c ^ 0x20) : 0);
}

static byte_set element_bytes(struct position_builder *b, size_t index)
{
	const struct regex_element *e = &b->elements[index];

	if (e->kind == ELEMENT_LITERAL)
		return literal_bytes(slice_end(e->text)[-1], e->ignores_case);
	if (!b->bytes[index])
		b->bytes[index] = regex_class_members(e->text, e->ignores_case) & ~BYTE_BIT('\n');
	return b->bytes[index];
}

static bool ends_alternative(enum element_kind kind)
{
	return kind == ELEMENT_BAR || kind == ELEMENT_CLOSE || kind == ELEMENT_END;
}

/* The element that has the quantifier of the piece which starts here. */
static size_t piece_end(const struct position_builder *b, size_t at)
{
	for (int depth = 0;; at++) {
		depth +=
			opens_group(b->elements[at].kind) - (b->elements[at].kind == ELEMENT_CLOSE);
		if (!depth)
			return at;
	}
}

/* An LF is there only once, so only an anchor at the very start or end of the regex can take it. */
static bool is_outer_anchor(const struct position_builder *b, size_t at, int depth)
{
	const struct regex_element *e = &b->elements[at];

	if (depth || e->most != 1)
		return false;
	if (e->kind == ELEMENT_LINE_START)
		return !at || e[-1].kind == ELEMENT_BAR;
	return e->kind == ELEMENT_LINE_END && ends_alternative(e[1].kind);
}

/* NOLINTBEGIN(misc-no-recursion): regex_split() limits the depth of groups */
static struct fragment add_alternatives(struct position_builder *b, size_t at, int depth);

/* A piece without its quantifier. */
static struct fragment add_once(struct position_builder *b, size_t at, int depth)
{
	enum element_kind kind = b->elements[at].kind;

	b->is_too_large |= ++b->pieces > MOST_PIECES;
	if (kind == ELEMENT_LITERAL || kind == ELEMENT_CLASS)
		return add_position(b, element_bytes(b, at));
	if (is_outer_anchor(b, at, depth))
		return add_position(b, BYTE_BIT('\n'));
	b->out->is_exact &= kind == ELEMENT_GROUP;
	if (kind == ELEMENT_GROUP || kind == ELEMENT_ATOMIC_GROUP)
		return add_alternatives(b, at + 1, depth + 1);
	return empty_fragment;
}

/* `x{2,4}` is `xxx?x?`, and `x{2,}` is `xx+`. */
static struct fragment add_piece(struct position_builder *b, size_t at, int depth)
{
	const struct regex_element *end = &b->elements[piece_end(b, at)];
	uint32_t copies = end->most == WITHOUT_LIMIT ? MAX(end->least, 1) : end->most;
	struct fragment all = empty_fragment;

	b->out->is_exact &= !end->is_possessive;
	for (uint32_t i = 0; i < copies && !b->is_too_large; i++) {
		struct fragment copy = add_once(b, at, depth);

		if (end->most == WITHOUT_LIMIT && i + 1 == copies)
			concatenate(b, copy, copy);
		copy.may_be_empty |= i >= end->least;
		all = concatenate(b, all, copy);
	}
	return all;
}

static struct fragment add_alternatives(struct position_builder *b, size_t at, int depth)
{
	struct fragment any = { 0 };

	do {
		struct fragment one = empty_fragment;

		for (; !ends_alternative(b->elements[at].kind); at = piece_end(b, at) + 1)
			one = concatenate(b, one, add_piece(b, at, depth));
		any = (struct fragment){ any.first | one.first, any.last | one.last,
					 any.may_be_empty || one.may_be_empty };
	} while (b->elements[at++].kind == ELEMENT_BAR);
	return any;
}
/* NOLINTEND(misc-no-recursion) */

static struct position_builder start_building(void)
{
	struct position_builder b = { NEW(struct positions) };

	b.out->is_exact = true;
	return b;
}

static struct positions *finish_building(struct position_builder *b, struct fragment all)
{
	b->out->first = all.first;
	b->out->last = all.last;
	if (b->is_too_large || all.may_be_empty)
		free(TAKE(b->out));
	return b->out;
}

struct positions *positions_of_regex(struct slice pattern)
{
	AUTO(regex_elements_release) struct regex_elements elements = { 0 };

	if (!regex_split(pattern, &elements))
		return NULL;

	AUTO_FREE byte_set *bytes = xcalloc(elements.list.len, sizeof(*bytes));
	struct position_builder b = start_building();

	b.elements = elements.list.at;
	b.bytes = bytes;
	return finish_building(&b, add_alternatives(&b, 0, 0));
}

struct positions *positions_of_phrase(struct slice text, enum match_kind kind)
{
	byte_set separators = 0;

	for (size_t i = 0; i < text.len; i++)
		if (!is_plain(text.ptr[i]) || text.ptr[i] == '\n')
			return NULL;
	for (int byte = 0; byte < ASCII_BYTES; byte++)
		separators |= is_word((char)byte) ? 0 : BYTE_BIT(byte);

	struct position_builder b = start_building();
	struct fragment all =
		kind == MATCH_SUBSTRING ? empty_fragment : add_position(&b, separators);

	for (size_t i = 0; i < text.len; i++)
		all = concatenate(&b, all, add_position(&b, literal_bytes(text.ptr[i], true)));
	if (kind == MATCH_TOKEN)
		all = concatenate(&b, all, add_position(&b, separators));
	return finish_building(&b, all);
}
