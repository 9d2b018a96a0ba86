#include "db/segment/block_search.h"

#include "base/vectorised.h"
#include "db/segment/spell.h"

static const struct form_verdict no_number = { 0, 0 }, any_number = { 0, UINT64_MAX };

static inline bool may_be_digit(char c, bool is_hex)
{
	return is_digit(c) || c == DIGIT_MARK ||
	       (is_hex && to_lower(c) >= 'a' && to_lower(c) <= 'f');
}

/* Folds ASCII, leaves out what may be a digit, and gives the most of those in a row. */
static size_t drop_digits(struct buf *out, struct slice text, bool is_hex)
{
	char *at = buf_room(out, text.len + 1);
	size_t longest = 0;

	for (size_t i = 0, row = 0; i < text.len; i++) {
		bool is_dropped = may_be_digit(text.ptr[i], is_hex);

		*at = to_lower(text.ptr[i]);
		at += !is_dropped;
		row = (row + 1) * is_dropped;
		longest = MAX(longest, row);
	}
	out->len = (size_t)(at - out->at);
	return longest;
}

void block_needle_start(struct block_needle *needle, struct slice text, enum match_kind kind)
{
	*needle = (struct block_needle){ text, kind, matcher_new(text, kind) };
	needle->longest_digits = drop_digits(&needle->without_digits[0], text, false);
	drop_digits(&needle->without_digits[1], text, true);
	needle->is_hex = text.len;
	for (size_t i = 0; i < text.len; i++)
		needle->is_hex &= hex_value(text.ptr[i]) >= 0 || text.ptr[i] == 'x';
	if (kind != MATCH_TOKEN)
		return;
	needle->is_one_token = true;
	for (size_t i = 0; i < text.len; i++)
		needle->is_one_token &= is_word(text.ptr[i]);
	needle->is_address = address_read(text, &needle->number);
	needle->is_number = needle->longest_digits == text.len && text.len <= MOST_DECIMAL_DIGITS &&
			    slice_to_u64(text, &needle->number);
}

void block_needle_release(struct block_needle *needle)
{
	matcher_free(needle->matcher);
	buf_release(&needle->without_digits[0]);
	buf_release(&needle->without_digits[1]);
	buf_release(&needle->scratch);
	vec_release(&needle->verdicts);
	vec_release(&needle->placings);
	vec_release(&needle->members);
	vec_release(&needle->ends);
}

/* Sets a mark for each of these lines of the block's text that matches. */
static bool mark_lines(const struct packed_block *block, uint32_t first, uint32_t count,
		       struct matcher *matcher, char *marks)
{
	bool any = false;

	for (uint32_t i = 0; i < count; i++) {
		const char *at = matcher_find(matcher, block_lines(block, first + i, count - i));

		if (!at)
			break;
		while (block->text.at + block->lines.at[first + i + 1] <= at)
			i++;
		marks[i] = 1;
		any = true;
	}
	return any;
}

/* One variable of one pattern. */
struct variable_search {
	const struct packed_block *block;
	const struct block_item *item;
	const struct block_variable *variable;
	const struct segment *segment;
	struct block_needle *needle;
	char *marks; /* from the pattern's first string on */
};

/*
 * Whether the form alone tells if a value matches. It does not for a whole token, which a digit
 * beside the match would make part of a longer one.
 */
static bool forms_decide(const struct block_variable *v, const struct block_needle *needle)
{
	return v->kind == VARIABLE_TEXT ||
	       (v->kind < VARIABLE_HEX && needle->kind == MATCH_SUBSTRING &&
		!needle->longest_digits);
}

VECTORISED static int search_forms(const struct variable_search *s)
{
	const struct block_variable v = *s->variable;
	char *hits = memset(buf_room(&s->needle->scratch, v.form_count), 0, v.form_count);
	char *restrict marks = s->marks;

	if (!mark_lines(s->block, v.line, v.form_count, s->needle->matcher, hits))
		return 0;
	if (!block_load_forms(s->block, s->segment, s->item, s->variable))
		return -1;
	for (uint32_t m = 0, count = item_strings(s->item); m < count; m++)
		marks[m] = (char)(marks[m] | hits[variable_form_at(s->block, &v, m)]);
	return 1;
}

/* A whole number can be only in a token of its length, or in the first marks, which can grow. */
static struct form_verdict judge_number(const struct block_needle *needle, struct slice form,
					uint32_t form_digits)
{
	struct form_verdict verdict = no_number;
	uint32_t marks_before = 0;

	for (size_t start = 0, end = 0; start < form.len; start = ++end) {
		uint32_t marks = 0;
		bool has_letters = false;

		for (; is_word(form.ptr[end]) || form.ptr[end] == DIGIT_MARK; end++) {
			marks += form.ptr[end] == DIGIT_MARK;
			has_letters |= !may_be_digit(form.ptr[end], false);
		}

		bool can_grow = marks && !marks_before;

		marks_before += marks;
		if (has_letters || end - start > needle->text.len ||
		    (!can_grow && end - start < needle->text.len))
			continue;
		if (!can_grow || marks < end - start)
			return any_number;
		if (needle->text.len + form_digits - marks <= MOST_DECIMAL_DIGITS) {
			verdict.count = powers_of_ten[form_digits - marks];
			verdict.least = needle->number * verdict.count;
		}
	}
	return verdict;
}

/* Whether a byte of a hexadecimal form may read as the needle's. */
static bool fits_hex(char in_form, char wanted)
{
	return in_form == DIGIT_MARK ? hex_value(wanted) >= 0 : to_lower(in_form) == wanted;
}

/* Whether the needle fits a token of a hexadecimal form. Appends the digits that its marks need. */
static bool fits_hex_token(struct slice needle, struct slice token, struct buf *digits)
{
	for (size_t i = 0; i < token.len; i++) {
		if (!fits_hex(token.ptr[i], needle.ptr[i]))
			return false;
		if (token.ptr[i] == DIGIT_MARK)
			buf_addc(digits, (char)hex_value(needle.ptr[i]));
	}
	return true;
}

/* A whole token that has a hexadecimal form's first marks tells how its first number starts. */
static struct form_verdict judge_hex(struct block_needle *needle, struct slice form,
				     uint32_t form_digits)
{
	struct form_verdict verdict = no_number;
	struct buf *digits = &needle->scratch;

	for (size_t start = 0, end = 0; start < form.len; start = ++end, digits->len = 0) {
		while (is_word(form.ptr[end]) || form.ptr[end] == DIGIT_MARK)
			end++;
		if (end - start != needle->text.len ||
		    !fits_hex_token(needle->text, slice_between(form.ptr + start, form.ptr + end),
				    digits))
			continue;
		if (!digits->len || slice_has(slice_head(form, start), DIGIT_MARK)) {
			verdict = any_number;
			continue;
		}
		if (verdict.count)
			continue;
		verdict.count = 1;
		for (size_t i = 0; i < MIN(form_digits, HEX_IN_A_NUMBER); i++) {
			verdict.least =
				verdict.least * 16 + (i < digits->len ? (uint8_t)digits->at[i] : 0);
			verdict.count *= i < digits->len ? 1 : 16;
		}
	}
	return verdict;
}

/*
 * Lays the needle over a hexadecimal form at each place, and lists what those that fit ask of its
 * one number. `near` has all of the form's marks.
 */
static struct form_verdict place_hex(struct block_needle *needle, struct slice near,
				     uint32_t form_digits)
{
	int first_shift = 4 * ((int)form_digits - 1);

	for (; near.len >= needle->text.len; near = slice_from(near, 1)) {
		struct hex_placing placing = { 0 };
		size_t i = 0;

		for (int shift = first_shift; i < needle->text.len; i++) {
			if (!fits_hex(near.ptr[i], needle->text.ptr[i]))
				break;
			if (near.ptr[i] != DIGIT_MARK)
				continue;
			placing.mask |= (uint64_t)0xf << shift;
			placing.digits |= (uint64_t)hex_value(needle->text.ptr[i]) << shift;
			shift -= 4;
		}
		if (i == needle->text.len)
			vec_push(&needle->placings, placing);
		first_shift -= 4 * (*near.ptr == DIGIT_MARK);
	}
	return needle->placings.len ? any_number : no_number;
}

/* The part of a form with marks in which a match that has one of their digits must lie. */
static struct slice near_marks(const struct packed_block *block, struct value_form form,
			       struct slice text, size_t reach)
{
	const struct form_stretch *first = &block->stretches.at[form.stretch];
	const struct form_stretch *last = first;

	while (last->digits)
		last++;
	text.len -= last->len - MIN(last->len, reach);
	return slice_from(text, first->len - MIN(first->len, reach));
}

static struct form_verdict judge_form(const struct variable_search *s, uint32_t index)
{
	const struct block_variable *v = s->variable;
	struct block_needle *needle = s->needle;
	struct slice form = block_lines(s->block, v->line + index, 1);
	struct value_form marks = s->block->forms.at[v->form + index];
	bool is_hex = v->kind >= VARIABLE_HEX;

	/* Without a digit in the needle, a match lies in the form's own text. */
	if (!marks.digits || (!is_hex && !needle->longest_digits))
		return matcher_find(needle->matcher, form) ? any_number : no_number;
	if (v->kind == VARIABLE_DECIMAL && needle->is_number)
		return judge_number(needle, form, marks.digits);
	if (is_hex && needle->is_one_token)
		return judge_hex(needle, form, marks.digits);
	if (v->kind == VARIABLE_ADDRESS && needle->is_address)
		return (struct form_verdict){ needle->number, 1 };
	if (matcher_find(needle->matcher, form))
		return any_number;

	struct slice near = near_marks(s->block, marks, form, needle->text.len - 1);

	if (is_hex && needle->is_hex && marks.digits <= HEX_IN_A_NUMBER)
		return place_hex(needle, near, marks.digits);

	struct slice wanted = buf_slice(&needle->without_digits[is_hex]);
	size_t row = drop_digits(&needle->scratch, near, is_hex);
	bool fits = memmem(needle->scratch.at, needle->scratch.len, wanted.ptr, wanted.len);

	needle->scratch.len = 0;
	row += most_extra_digits(s->block, v, marks);
	return fits && row >= needle->longest_digits ? any_number : no_number;
}

static bool judge_forms(const struct variable_search *s)
{
	const struct number_list *numbers = &s->block->lists.at[s->variable->list + 1];
	uint64_t most = number_list_most(numbers);
	bool any = false;

	s->needle->verdicts.len = s->needle->placings.len = 0;
	for (uint32_t i = 0; i < s->variable->form_count; i++) {
		struct form_verdict verdict = judge_form(s, i);

		any |= verdict.count && verdict.least <= most &&
		       verdict.least + (verdict.count - 1) >= MIN(numbers->base, UINT64_MAX - 1);
		vec_push(&s->needle->verdicts, verdict);
	}
	return any;
}

/* Lists the members whose form and number may match. */
VECTORISED static void find_suspects(const struct variable_search *s)
{
	const struct block_variable v = *s->variable;
	const struct number_list numbers = s->block->lists.at[v.list + 1];
	const struct form_verdict *verdicts = s->needle->verdicts.at;
	uint32_t count = item_strings(s->item);
	size_t found = 0;

	s->needle->members.len = 0;
	vec_reserve(&s->needle->members, count);

	uint32_t *restrict members = s->needle->members.at;

	if (v.form_count == 1 && verdicts->count != UINT64_MAX && numbers.width <= BITS_AT_ONCE) {
		const uint64_t least = verdicts->least - numbers.base;
		const uint64_t wanted = verdicts->count;

		for (size_t m = 0, bit = 0; m < count; m++, bit += numbers.width)
			if (__builtin_expect((bits_at(numbers.bits, bit) & numbers.mask) - least <
						     wanted,
					     0))
				members[found++] = (uint32_t)m;
		s->needle->members.len = found;
		return;
	}
	for (uint32_t m = 0; m < count; m++) {
		struct form_verdict verdict =
			verdicts[v.form_count > 1 ? variable_form_at(s->block, &v, m) : 0];

		members[found] = m;
		found += (number_list_at(&numbers, m) - verdict.least < verdict.count) |
			 (verdict.count == UINT64_MAX);
	}
	s->needle->members.len = found;
}

/* The same where place_hex() has judged the form. */
VECTORISED static void find_placed(const struct variable_search *s)
{
	enum { AT_ONCE = 256 };
	const struct number_list list = s->block->lists.at[s->variable->list + 1];
	uint64_t numbers[AT_ONCE];
	uint64_t fits[AT_ONCE];

	s->needle->members.len = 0;
	for (uint32_t first = 0, all = item_strings(s->item); first < all; first += AT_ONCE) {
		const size_t count = MIN(all - first, AT_ONCE);

		for (size_t i = 0; i < count; i++) {
			numbers[i] = number_list_at(&list, first + i);
			fits[i] = 0;
		}
		vec_each(each, &s->needle->placings) {
			const struct hex_placing placing = *each;

			for (size_t i = 0; i < count; i++)
				fits[i] |= (numbers[i] & placing.mask) == placing.digits;
		}
		for (size_t i = 0; i < count; i++)
			if (fits[i])
				vec_push(&s->needle->members, first + (uint32_t)i);
	}
}

/* Spells out some of the listed members' values, and gives how many. */
VECTORISED static size_t spell_suspects(const struct variable_search *s, size_t first)
{
	enum { ENOUGH = 16 << 10 };
	struct block_needle *needle = s->needle;
	char *start = buf_room(&needle->scratch, ENOUGH + s->item->longest + TEXT_SLACK);
	char *restrict at = start;
	size_t count = 0;

	vec_reserve(&needle->ends, needle->members.len);
	while (first + count < needle->members.len && at - start < ENOUGH) {
		at = spell_value(s->block, s->variable, needle->members.at[first + count], at);
		*at++ = '\n';
		needle->ends.at[count++] = (uint32_t)(at - start);
	}
	return count;
}

static int search_numbers(const struct variable_search *s)
{
	const struct block_needle *needle = s->needle;
	bool any = false;

	if (!judge_forms(s))
		return 0;
	if (!block_load_variable(s->block, s->segment, s->item, s->variable))
		return -1;
	(needle->placings.len ? find_placed : find_suspects)(s);
	for (size_t first = 0, count; first < needle->members.len; first += count) {
		count = spell_suspects(s, first);

		const char *text = needle->scratch.at;
		struct slice rest = { text, needle->ends.at[count - 1] };
		size_t i = 0;

		for (const char *at; rest.len && (at = matcher_find(needle->matcher, rest));) {
			while (text + needle->ends.at[i] <= at)
				i++;
			s->marks[needle->members.at[first + i]] = 1;
			any = true;
			rest = slice_between(text + needle->ends.at[i], slice_end(rest));
		}
	}
	return any;
}

static int search_item(struct variable_search *s)
{
	const struct block_item *item = s->item;
	int any = 0;

	if (!item->longest)
		return mark_lines(s->block, item->line, item_strings(item), s->needle->matcher,
				  s->marks);
	if (matcher_find(s->needle->matcher, block_lines(s->block, item->line, 1))) {
		memset(s->marks, 1, item_strings(item));
		return 1;
	}
	for (uint32_t i = item->variable; i < item[1].variable && any >= 0; i++) {
		s->variable = &s->block->variables.at[i];
		any |= forms_decide(s->variable, s->needle) ? search_forms(s) : search_numbers(s);
	}
	return any;
}

int block_search(const struct packed_block *block, const struct segment *segment,
		 struct block_needle *needle, char *marks)
{
	int any = 0;

	for (const struct block_item *item = block->items.at;
	     item < vec_last(&block->items) && any >= 0; item++) {
		struct variable_search s = { block, item, .segment = segment, .needle = needle };

		s.marks = marks + item->first;
		any |= search_item(&s);
	}
	return any;
}
