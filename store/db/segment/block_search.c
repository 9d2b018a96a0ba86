#include "db/segment/block_search.h"

#include "base/vectorised.h"

struct block_search {
	const struct packed_block *block;
	const struct block_needle *needle;
	char *marks;
	bool any;
	struct trial {
		uint32_t mask, value;
		bool occurs;
	} tried[8]; /* on the current family */
	size_t trials;
};

static bool is_gap(char c)
{
	return (unsigned char)c >= SOME_DIGIT;
}

/* -1 for what is no digit. */
static int digit_value(char c)
{
	return is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static bool may_be(char in_stencil, char wanted)
{
	return is_gap(in_stencil) ? digit_value(wanted) >= 0 : to_lower(in_stencil) == wanted;
}

void block_needle_start(struct block_needle *needle, struct slice text, enum match_kind kind)
{
	*needle = (struct block_needle){ text, kind, matcher_new(text, kind) };
	memset(needle->steps, (int)MIN(text.len, UINT8_MAX), sizeof(needle->steps));
	for (size_t step = MIN(text.len, UINT8_MAX); step-- > 1;) {
		unsigned char c = (unsigned char)text.ptr[text.len - 1 - step];

		needle->steps[c] = (uint8_t)step;
		if (is_letter((char)c))
			needle->steps[c ^ 0x20] = (uint8_t)step;
		if (digit_value((char)c) >= 0)
			memset(needle->steps + SOME_DIGIT, (int)step, UINT8_MAX + 1 - SOME_DIGIT);
	}
}

/* Whether some digits in the stencil's gaps would put the needle at this place. */
static bool fits(const struct block_needle *needle, struct slice stencil, size_t at)
{
	size_t end = at + needle->text.len;

	for (size_t i = 0; i < needle->text.len; i++)
		if (!may_be(stencil.ptr[at + i], needle->text.ptr[i]))
			return false;
	if (needle->kind != MATCH_SUBSTRING && at &&
	    (is_word(stencil.ptr[at - 1]) || is_gap(stencil.ptr[at - 1])))
		return false;
	return needle->kind != MATCH_TOKEN ||
	       !(is_word(stencil.ptr[end]) || is_gap(stencil.ptr[end]));
}

/* Some of a member's digits, from its first-th on. */
struct wanted_digits {
	uint32_t first;
	uint64_t mask, value;
};

static bool has_digits(const struct packed_block *block, uint32_t member_start,
		       const struct wanted_digits *wanted, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if ((block_digits(block, member_start + wanted[i].first) & wanted[i].mask) !=
		    wanted[i].value)
			return false;
	return true;
}

/* Whether the digits stand anywhere in these bytes. Reads three more. */
VECTORISED static bool digits_occur(const uint8_t *bytes, size_t count, uint32_t mask,
				    uint32_t value)
{
	uint8_t found = 0;

	for (int half = 0; half < 2 && !found; half++, value <<= 4, mask <<= 4) {
		for (size_t i = 0; i < count; i++) {
			uint8_t wrong = 0;

#pragma GCC unroll 4
			for (size_t b = 0; b < 4; b++)
				wrong |= (bytes[i + b] & (uint8_t)(mask >> b * 8)) ^
					 (uint8_t)(value >> b * 8);
			found |= !wrong;
		}
	}
	return found;
}

/* One pass over a family's digits rules out all the places that want the same ones. */
static bool may_occur(struct block_search *s, const struct block_item *item,
		      struct wanted_digits wanted)
{
	enum { THREE_DIGITS = 0xfff, SEVEN_DIGITS = 0xfffffff };
	struct trial trial = { wanted.mask & SEVEN_DIGITS, wanted.value & SEVEN_DIGITS };

	for (size_t i = 0; i < s->trials; i++)
		if (s->tried[i].mask == trial.mask && s->tried[i].value == trial.value)
			return s->tried[i].occurs;
	if (trial.mask < THREE_DIGITS || s->trials == COUNT_OF(s->tried))
		return true;
	trial.occurs =
		digits_occur((const uint8_t *)s->block->digits.at + item->digit / 2,
			     item[1].digit / 2 - item->digit / 2 + 1, trial.mask, trial.value);
	s->tried[s->trials++] = trial;
	return trial.occurs;
}

/* `index` is how many gaps come before the place. */
static void mark_members(struct block_search *s, const struct block_item *item, size_t at,
			 uint32_t index)
{
	struct wanted_digits wanted[LONGEST_STENCIL / DIGITS_AT_ONCE + 1];
	const char *stencil = item_text(s->block, item).ptr;
	const struct packed_block block = { .digits = s->block->digits }; /* stays in registers */
	size_t count = 0;

	wanted[0] = (struct wanted_digits){ 0 };
	for (size_t i = 0, used = 0; i < s->needle->text.len; i++) {
		if (!is_gap(stencil[at + i]))
			continue;
		if (!used)
			wanted[count++] = (struct wanted_digits){ index };
		wanted[count - 1].mask |= (uint64_t)15 << used * 4;
		wanted[count - 1].value |= (uint64_t)digit_value(s->needle->text.ptr[i])
					   << used * 4;
		used = (used + 1) % DIGITS_AT_ONCE;
		index++;
	}

	const struct wanted_digits lead = wanted[0];

	if (!may_occur(s, item, lead))
		return;
	for (uint32_t string = item->first, end = item[1].first, digit = item->digit,
		      width = item->width;
	     string < end; string++, digit += width) {
		if ((block_digits(&block, digit + lead.first) & lead.mask) == lead.value &&
		    has_digits(&block, digit, wanted, count)) {
			s->marks[string] = 1;
			s->any = true;
		}
	}
}

static void search_family(struct block_search *s, const struct block_item *item)
{
	struct slice stencil = item_text(s->block, item);
	const struct block_needle *needle = s->needle;
	size_t len = needle->text.len;
	uint32_t gaps = 0;

	s->trials = 0;
	for (size_t at = 0, counted = 0, step; at + len < stencil.len; at += step) {
		unsigned char last = (unsigned char)stencil.ptr[at + len - 1];

		step = needle->steps[last];
		if (!may_be((char)last, needle->text.ptr[len - 1]) || !fits(needle, stencil, at))
			continue;
		for (; counted < at; counted++)
			gaps += is_gap(stencil.ptr[counted]);
		mark_members(s, item, at, gaps);
	}
}

static bool is_family(const struct block_item *item)
{
	return item[1].first - item->first > 1;
}

/* Searches the single strings from this one on, and returns what follows them. */
static const struct block_item *search_singles(struct block_search *s,
					       const struct block_item *item)
{
	const struct block_item *end = item;
	const char *text = s->block->text.at;

	while (end < vec_last(&s->block->items) && !is_family(end))
		end++;
	for (const char *at; item < end; item++) {
		at = matcher_find(s->needle->matcher,
				  slice_between(text + item->start, text + end->start));
		if (!at)
			break;
		while (text + item[1].start <= at)
			item++;
		s->marks[item->first] = 1;
		s->any = true;
	}
	return end;
}

bool block_search(const struct packed_block *block, const struct block_needle *needle, char *marks)
{
	struct block_search s = { block, needle };

	s.marks = marks;
	for (const struct block_item *item = block->items.at; item < vec_last(&block->items);) {
		if (is_family(item))
			search_family(&s, item++);
		else
			item = search_singles(&s, item);
	}
	return s.any;
}
