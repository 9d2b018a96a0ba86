#include "db/codec/pattern.h"

#include "base/simd.h"
#include "base/vectorised.h"
#include "db/codec/limits.h"
#include "db/codec/stencil.h"
#include "text/unicode.h"

enum { FEWEST_MEMBERS = 12, RARE_MEMBERS = 128, MASK_WORDS = LONGEST_PATTERNED / 64 + 1 };

void patterns_release(struct patterns *p)
{
	intern_release(&p->texts);
	vec_release(&p->sizes);
	vec_release(&p->cuts);
	vec_release(&p->variables);
	vec_release(&p->order);
	vec_release(&p->places);
}

/* A bit for each byte of a string. */
struct byte_masks {
	uint64_t between[MASK_WORDS];  /* is in no term */
	uint64_t telltale[MASK_WORDS]; /* is a quote, or makes its term a variable */
	uint64_t quotes[MASK_WORDS];
};

struct byte_classes {
	uint64_t term, digit, quote, blank, opener, special;
};

static inline struct byte_classes classify_bytes(const char *text, size_t len)
{
	struct byte_classes c = { 0 };

#pragma GCC unroll 4
	for (size_t at = 0; at < 64; at += LANES) {
		if (at >= len)
			break;

		byte_lanes bytes = lanes_at(text + at);

		c.term |= (uint64_t)lanes_bits(lanes_of_words(bytes) |
					       lanes_between(bytes, '-', ':') | (bytes == '+') |
					       ((lane_flags)bytes < 0))
			  << at;
		c.digit |= (uint64_t)lanes_bits(lanes_between(bytes, '0', '9')) << at;
		c.quote |= (uint64_t)lanes_bits(bytes == '"') << at;
		c.blank |= (uint64_t)lanes_bits(bytes == ' ') << at;
		c.opener |= (uint64_t)lanes_bits((bytes == '=') | (bytes == '|') | (bytes == ',') |
						 (bytes == '\t'))
			    << at;
		c.special |= (uint64_t)lanes_bits(lanes_between(bytes, VARIABLE_MARK, DIGIT_MARK) |
						  (bytes == ESCAPE_BYTE))
			     << at;
	}
	return c;
}

/*
 * Blanks after the first count as part of a term, so that a table's padding makes no new pattern.
 * The end of the text is in all masks. False if the string must be single.
 */
VECTORISED static bool find_masks(struct slice text, bool takes_all, struct byte_masks *m)
{
	struct byte_classes before = { 0 };

	for (size_t w = 0; w * 64 <= text.len; w++) {
		size_t left = text.len - w * 64;
		uint64_t past = left < 64 ? UINT64_MAX << left : 0;
		struct byte_classes c = classify_bytes(text.ptr + w * 64, left);
		uint64_t term = c.term | (c.blank & (c.blank << 1 | before.blank >> 63));

		if (c.special & ~past)
			return false;
		m->between[w] = ~term | past;
		m->telltale[w] =
			c.digit | c.quote | past |
			(term & (takes_all ? UINT64_MAX : c.opener << 1 | before.opener >> 63));
		m->quotes[w] = c.quote | past;
		before = c;
	}
	return true;
}

static inline size_t next_bit(const uint64_t *mask, size_t from)
{
	size_t w = from / 64;
	uint64_t bits = mask[w] & UINT64_MAX << from % 64;

	while (!bits)
		bits = mask[++w];
	return w * 64 + (size_t)__builtin_ctzll(bits);
}

/* The place after the last bit before this one, or 0. */
static inline size_t after_previous_bit(const uint64_t *mask, size_t from)
{
	size_t w = from / 64;
	uint64_t bits = mask[w] & ~(UINT64_MAX << from % 64);

	while (!bits && w)
		bits = mask[--w];
	return bits ? w * 64 + 64 - (size_t)__builtin_clzll(bits) : 0;
}

/* The end of the text if there is none. */
static inline size_t closing_quote(struct slice text, const struct byte_masks *m, size_t at)
{
	do
		at = next_bit(m->quotes, at + 1);
	while (at < text.len && text.ptr[at - 1] == '\\');
	return at;
}

/* Adds the places of its variables, and gives the pattern. */
VECTORISED static struct slice cut(struct patterns *p, struct slice text,
				   const struct byte_masks *m, char *room)
{
	char *out = room;
	size_t done = 0;

	vec_reserve(&p->variables, text.len + 1);

	struct variable_place *place = p->variables.at + p->variables.len;

	for (size_t at = 0; (at = next_bit(m->telltale, at)) < text.len;) {
		size_t start = at + 1;
		size_t end;

		if (text.ptr[at] != '"') {
			start = after_previous_bit(m->between, at);
			at = end = next_bit(m->between, at);
		} else if ((end = closing_quote(text, m, at)) == text.len) {
			at++;
			continue;
		} else if (text.ptr[at = end + 1] == ':') {
			continue;
		}
		memcpy(out, text.ptr + done, TEXT_SLACK);
		if (start - done > TEXT_SLACK)
			memcpy(out, text.ptr + done, start - done);
		out += start - done;
		*out++ = VARIABLE_MARK;
		done = end;
		*place++ = (struct variable_place){ (uint16_t)start, (uint16_t)end };
	}
	p->variables.len = (size_t)(place - p->variables.at);
	return slice_between(room, mempcpy(out, text.ptr + done, text.len - done));
}

struct cutter {
	struct byte_masks masks;
	uint32_t last; /* pattern, which is likely the next */
	char room[sizeof(uint32_t) + (size_t)2 * LONGEST_PATTERNED];
};

/* With a group other than 0, every term is a variable, and only strings of that group share
 * patterns. */
static struct cut_string cut_one(struct patterns *p, struct cutter *c, struct slice text,
				 uint32_t group)
{
	uint32_t first = (uint32_t)p->variables.len;

	if (text.len > LONGEST_PATTERNED || !find_masks(text, group, &c->masks))
		return (struct cut_string){ NO_PATTERN };

	struct slice pattern = cut(p, text, &c->masks, mempcpy(c->room, &group, sizeof(group)));

	if (p->variables.len == first)
		return (struct cut_string){ NO_PATTERN };
	pattern = slice_between(c->room, slice_end(pattern));
	if (c->last == NO_PATTERN || !slice_eq(pattern, intern_text(&p->texts, c->last)))
		c->last = intern(&p->texts, pattern);
	if (c->last == p->sizes.len)
		vec_push(&p->sizes, 0);
	p->sizes.at[c->last]++;
	return (struct cut_string){ c->last, first };
}

static uint32_t size_of(const struct patterns *p, struct cut_string string)
{
	return string.pattern == NO_PATTERN ? 1 : p->sizes.at[string.pattern];
}

/* A string takes its second pattern if that is much more common than its first. */
static void cut_rare_again(struct patterns *p, struct cutter *c, const struct interner *strings,
			   const uint32_t *kinds)
{
	size_t count = p->cuts.len;
	AUTO_FREE struct cut_string *again = xcalloc(count + 1, sizeof(*again));
	AUTO_FREE uint32_t *rare_of_kind = xcalloc(count + 1, sizeof(*rare_of_kind));

	for (uint32_t id = 0; id < count; id++)
		rare_of_kind[kinds[id]] += size_of(p, p->cuts.at[id]) < RARE_MEMBERS;
	for (uint32_t id = 0; id < count; id++) {
		uint32_t size = size_of(p, p->cuts.at[id]);

		again[id] = size < RARE_MEMBERS &&
					    rare_of_kind[kinds[id]] >= MAX(4 * size, FEWEST_MEMBERS)
				    ? cut_one(p, c, intern_text(strings, id), kinds[id] + 1)
				    : p->cuts.at[id];
	}
	for (uint32_t id = 0; id < count; id++)
		if (size_of(p, again[id]) >= 4 * size_of(p, p->cuts.at[id]))
			p->cuts.at[id] = again[id];
	vec_each(size, &p->sizes)
		*size = 0;
	vec_each(string, &p->cuts)
		if (string->pattern != NO_PATTERN)
			p->sizes.at[string->pattern]++;
}

/* A counting sort, by kind or else by pattern. */
static void arrange(struct patterns *p, const uint32_t *kinds)
{
	uint32_t count = (uint32_t)p->cuts.len;
	AUTO_FREE uint32_t *starts = xcalloc(count + p->sizes.len + 1, sizeof(*starts));

	for (uint32_t id = 0; id < count; id++) {
		uint32_t *pattern = &p->cuts.at[id].pattern;

		if (*pattern != NO_PATTERN && p->sizes.at[*pattern] < FEWEST_MEMBERS)
			*pattern = NO_PATTERN;
		vec_push(&p->places, *pattern != NO_PATTERN ? count + *pattern
				     : kinds                ? kinds[id]
							    : 0);
		starts[*vec_last(&p->places) + 1]++;
	}
	for (size_t group = 0; group < count + p->sizes.len; group++)
		starts[group + 1] += starts[group];
	vec_reserve(&p->order, count);
	p->order.len = count;
	for (uint32_t id = 0; id < count; id++) {
		p->places.at[id] = starts[p->places.at[id]]++;
		p->order.at[p->places.at[id]] = id;
	}
}

/* Strings of one stencil have their variables in the same places, unless a key has a number. */
static void cut_all(struct patterns *p, struct cutter *c, const struct interner *strings,
		    const uint32_t *likenesses)
{
	AUTO_FREE VEC(bool) is_shared = { 0 }; /* of each pattern */

	for (uint32_t id = 0; id < intern_count(strings); id++) {
		struct cut_string string = likenesses && likenesses[id] < id
						   ? p->cuts.at[likenesses[id]]
						   : (struct cut_string){ NO_PATTERN };

		while (string.pattern != NO_PATTERN && is_shared.len <= string.pattern)
			vec_push(&is_shared,
				 is_free_of_numbers(pattern_text(p, (uint32_t)is_shared.len)));
		if (string.pattern != NO_PATTERN && is_shared.at[string.pattern])
			p->sizes.at[string.pattern]++;
		else
			string = cut_one(p, c, intern_text(strings, id), 0);
		vec_push(&p->cuts, string);
	}
}

void patterns_find(struct patterns *p, const struct interner *strings, const uint32_t *kinds,
		   const uint32_t *likenesses)
{
	AUTO_FREE struct cutter *cutter = xmalloc(sizeof(*cutter));

	cutter->last = NO_PATTERN;
	intern_clear(&p->texts);
	p->sizes.len = p->cuts.len = p->variables.len = p->order.len = p->places.len = 0;
	cut_all(p, cutter, strings, likenesses);
	if (kinds)
		cut_rare_again(p, cutter, strings, kinds);
	arrange(p, kinds);
}
