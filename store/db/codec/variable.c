#include "db/codec/variable.h"

#include "db/codec/limits.h"

/* In a longer value, such as a path, only the longest number is taken out. */
enum { SHORT_VALUE = 32 };
enum { FEW_FORMS = 16 };
#define NO_NUMBER UINT64_MAX

void variable_writer_release(struct variable_writer *w)
{
	buf_release(&w->forms);
	buf_release(&w->lists);
	buf_release(&w->values);
	buf_release(&w->long_lists);
	vec_release(&w->long_ends);
	intern_release(&w->found.distinct);
	vec_release(&w->found.indexes);
	intern_release(&w->other.distinct);
	vec_release(&w->other.indexes);
	vec_release(&w->texts);
	vec_release(&w->numbers);
}

struct value_list {
	const struct slice *at;
	uint32_t count;
	bool is_even; /* all have one length */
};

/* Sets the i-th value's form. That is mostly the same as the last one's. */
static inline void set_form(struct variable_writer *w, uint32_t i, struct slice form)
{
	uint64_t *index = &w->found.indexes.at[i];

	*index = i && slice_eq(form, intern_text(&w->found.distinct, (uint32_t)index[-1]))
			 ? index[-1]
			 : intern(&w->found.distinct, form);
}

static void set_only_form(struct variable_writer *w, uint32_t count, struct slice form)
{
	intern_clear(&w->found.distinct);
	intern(&w->found.distinct, form);
	memset(w->found.indexes.at, 0, count * sizeof(*w->found.indexes.at));
}

/* Each of these gives whether the values are of its kind, and has then found forms and numbers. */
static bool as_text(struct variable_writer *w, struct value_list values, uint32_t most_forms)
{
	intern_clear(&w->found.distinct);
	for (uint32_t i = 0; i < values.count; i++) {
		uint64_t *index = &w->found.indexes.at[i];

		*index = i && values_equal(values.at[i], values.at[i - 1])
				 ? index[-1]
				 : intern(&w->found.distinct, values.at[i]);
		if (intern_count(&w->found.distinct) > most_forms)
			return false;
	}
	return true;
}

bool address_read(struct slice text, uint64_t *address)
{
	size_t at = 0;

	*address = 0;
	for (int part = 0; part < 4; part++) {
		if (part && (at == text.len || text.ptr[at++] != '.'))
			return false;

		size_t start = at;
		unsigned byte = 0;

		while (at < text.len && at < start + 3 && is_digit(text.ptr[at]))
			byte = byte * 10 + (unsigned)(text.ptr[at++] - '0');
		if (at == start || byte > UINT8_MAX || (text.ptr[start] == '0' && at > start + 1))
			return false;
		*address = *address << 8 | byte;
	}
	return at == text.len;
}

static bool as_addresses(struct variable_writer *w, struct value_list values)
{
	static const char form[] = {
		DIGIT_MARK, '.', DIGIT_MARK, '.', DIGIT_MARK, '.', DIGIT_MARK
	};

	for (uint32_t i = 0; i < values.count; i++)
		if (!address_read(values.at[i], &w->numbers.at[i]))
			return false;
	w->numbers.len = values.count;
	set_only_form(w, values.count, (struct slice){ form, sizeof(form) });
	return true;
}

enum { IS_LOWER_HEX = 1, IS_UPPER_HEX = 2 };

/* In which ways of writing a byte is a digit. */
static const uint8_t digit_kinds[256] = {
	['0' ... '9'] = IS_LOWER_HEX | IS_UPPER_HEX,
	['a' ... 'f'] = IS_LOWER_HEX,
	['A' ... 'F'] = IS_UPPER_HEX,
};

static inline bool is_ascii(struct slice text)
{
	unsigned all = 0;

	for (size_t i = 0; i < text.len; i++)
		all |= (unsigned char)text.ptr[i];
	return all < 0x80;
}

/* Lists the places at which values of one length differ, and gives how many. */
static size_t find_differences(struct value_list values, uint8_t *places, bool *has_letters)
{
	uint64_t differs[(UINT8_MAX + 1) / 8] = { 0 };
	struct slice first = values.at[0];
	size_t count = 0;

	for (uint32_t i = 1; i < values.count; i++) {
		for (size_t at = 0; at < first.len; at += 8)
			differs[at / 8] |=
				bits_at(first.ptr + at, 0) ^ bits_at(values.at[i].ptr + at, 0);
	}
	for (size_t at = 0; at < first.len; at++) {
		uint8_t bits = (uint8_t)(differs[at / 8] >> at % 8 * 8);

		if (!bits)
			continue;
		places[count++] = (uint8_t)at;
		*has_letters |= (bits | first.ptr[at]) & 0x40;
	}
	return count;
}

/* Gives VARIABLE_TEXT unless the values differ only in hexadecimal digits. */
static enum variable_kind as_hex(struct variable_writer *w, struct value_list values)
{
	uint8_t places[UINT8_MAX];
	char form[UINT8_MAX];
	struct slice first = values.at[0];
	bool may_be = values.is_even && first.len <= UINT8_MAX && is_ascii(first);
	bool has_letters = false;
	size_t digits = may_be ? find_differences(values, places, &has_letters) : 0;
	unsigned kinds = IS_LOWER_HEX | IS_UPPER_HEX;

	if (!digits || digits > MOST_HEX_DIGITS ||
	    (!has_letters && first.len <= SHORT_VALUE && digits <= MOST_DECIMAL_DIGITS))
		return VARIABLE_TEXT;
	for (size_t start = 0; start < digits; start += HEX_IN_A_NUMBER) {
		for (uint32_t i = 0; i < values.count && kinds; i++) {
			uint64_t number = 0;

			for (size_t d = start; d < MIN(start + HEX_IN_A_NUMBER, digits); d++) {
				unsigned char c = (unsigned char)values.at[i].ptr[places[d]];

				kinds &= digit_kinds[c];
				number = number << 4 | ((c & 15U) + (c >> 6) * 9U);
			}
			vec_push(&w->numbers, number);
		}
	}
	if (!kinds)
		return VARIABLE_TEXT;
	memcpy(form, first.ptr, first.len);
	for (size_t d = 0; d < digits; d++)
		form[places[d]] = DIGIT_MARK;
	set_only_form(w, values.count, (struct slice){ form, first.len });
	return kinds & IS_LOWER_HEX ? VARIABLE_HEX : VARIABLE_UPPER_HEX;
}

/* The first of the longest runs of digits, or as much of its end as makes a number. */
static struct slice longest_number(struct slice value)
{
	size_t best_end = 0;
	size_t best = 0;
	size_t start = 0;
	uint64_t before = 0; /* whether the last byte was a digit */

	for (size_t at = 0; at <= value.len; at += 2 * LANES) {
		uint64_t low = lanes_bits(lanes_between(lanes_at(value.ptr + at), '0', '9'));
		uint64_t high =
			lanes_bits(lanes_between(lanes_at(value.ptr + at + LANES), '0', '9'));
		uint64_t digits =
			(low | high << LANES) & low_bits((unsigned)MIN(value.len - at, 2 * LANES));
		uint32_t starts = (uint32_t)(digits & ~(digits << 1 | before));

		for (uint32_t ends = (uint32_t)(~digits & (digits << 1 | before)); ends;
		     ends &= ends - 1, before = 0) {
			size_t end = at + (size_t)__builtin_ctz(ends);

			if (!before) {
				start = at + (size_t)__builtin_ctz(starts);
				starts &= starts - 1;
			}
			best_end = end - start > best ? end : best_end;
			best = MAX(best, end - start);
		}
		start = starts ? at + (size_t)__builtin_ctz(starts) : start;
		before = digits >> (2 * LANES - 1);
	}
	best = MIN(best, MOST_DECIMAL_DIGITS);
	return (struct slice){ value.ptr + best_end - best, best };
}

/* Writes marks for the part's digits. Gives NULL if they are too many, or the part is not ASCII. */
static inline char *mask_digits(struct slice part, bool is_padded, char *out, uint64_t *number)
{
	uint64_t value = 0;
	unsigned digits = 0;
	bool is_in_first = false; /* number, which needs only one mark */

	for (size_t at = 0; at < part.len; at++) {
		char c = part.ptr[at];

		if (!is_digit(c)) {
			if ((unsigned char)c >= 0x80)
				return NULL;
			*out++ = c;
			is_in_first = false;
			continue;
		}
		*out = DIGIT_MARK;
		out += !is_in_first;
		is_in_first |= !digits++ && c != '0' && !is_padded;
		value = value * 10 + (uint64_t)(c - '0');
	}
	if (digits > MOST_DECIMAL_DIGITS)
		return NULL;
	*number = digits ? value : *number;
	return out;
}

/* A value without a number is its own form, and leaves *number as it is. */
static inline struct slice decimal_form(struct slice value, bool is_padded, char *room,
					uint64_t *number)
{
	char *end = value.len <= SHORT_VALUE ? mask_digits(value, is_padded, room, number) : NULL;

	if (end)
		return slice_between(room, end);
	if (!is_ascii(value))
		return value;

	struct slice digits = longest_number(value);

	end = mempcpy(room, value.ptr, (size_t)(digits.ptr - value.ptr));
	end = mask_digits(digits, is_padded, end, number);
	return slice_between(room, mempcpy(end, slice_end(digits),
					   (size_t)(slice_end(value) - slice_end(digits))));
}

/* Whether the value is one to eight digits, and then their number. */
static inline bool read_short_number(struct slice value, uint64_t *number)
{
	const uint64_t ones = UINT64_MAX / 255;

	if (value.len - 1 >= 8)
		return false;

	uint64_t x = (bits_at(value.ptr, 0) ^ ones * '0') << (8 - value.len) * 8;

	if ((x | (x + ones * 6)) & ones * 0xf0)
		return false;
	x = (x * 10 + (x >> 8)) & 0x00ff00ff00ff00ff;
	x = (x * 100 + (x >> 16)) & 0x0000ffff0000ffff;
	*number = (uint32_t)(x * 10000 + (x >> 32));
	return true;
}

static bool as_decimals(struct variable_writer *w, struct value_list values, uint32_t most_forms)
{
	char room[LONGEST_PATTERNED + 1];
	uint64_t plain_form = UINT64_MAX; /* which all short numbers have, but for leading zeros */

	intern_clear(&w->found.distinct);
	for (uint32_t i = 0; i < values.count; i++) {
		struct slice value = values.at[i];
		uint64_t number = NO_NUMBER;
		bool is_plain = read_short_number(value, &number) &&
				(values.is_even || value.len == 1 || *value.ptr != '0');

		if (is_plain && plain_form != UINT64_MAX)
			w->found.indexes.at[i] = plain_form;
		else
			set_form(w, i, decimal_form(value, values.is_even, room, &number));
		plain_form = is_plain ? w->found.indexes.at[i] : plain_form;
		w->numbers.at[i] = number;
		if (intern_count(&w->found.distinct) > most_forms)
			return false;
	}
	w->numbers.len = values.count;
	return true;
}

static void swap_forms(struct variable_writer *w)
{
	struct form_list found = w->found;

	w->found = w->other;
	w->other = found;
}

/*
 * For values with many forms. One that comes again pays for its form and its number, and as text
 * only once. So this lists the distinct values, and finds the forms of those alone.
 */
static enum variable_kind decimals_or_text(struct variable_writer *w, struct value_list values)
{
	as_text(w, values, values.count);
	swap_forms(w);

	const struct form_list *texts = &w->other;
	uint32_t distinct = intern_count(&texts->distinct);
	uint32_t most_forms = MIN(values.count / 2, MAX(FEW_FORMS, (distinct - 1) / 2));

	w->texts.len = 0;
	for (uint32_t i = 0; i < values.count; i++)
		if (texts->indexes.at[i] == w->texts.len)
			vec_push(&w->texts, values.at[i]);
	if (!as_decimals(w, (struct value_list){ w->texts.at, distinct, values.is_even },
			 most_forms)) {
		swap_forms(w);
		w->numbers.len = 0;
		return VARIABLE_TEXT;
	}
	for (uint32_t i = values.count; i--;) {
		w->found.indexes.at[i] = w->found.indexes.at[texts->indexes.at[i]];
		w->numbers.at[i] = w->numbers.at[texts->indexes.at[i]];
	}
	w->numbers.len = values.count;
	return VARIABLE_DECIMAL;
}

/* Values that repeat a lot are text whatever they look like, as that is quickest to search. */
static enum variable_kind find_kind(struct variable_writer *w, struct value_list values)
{
	if (as_text(w, values, values.count / 32))
		return VARIABLE_TEXT;
	if (as_addresses(w, values))
		return VARIABLE_ADDRESS;

	enum variable_kind hex = as_hex(w, values);

	if (hex != VARIABLE_TEXT)
		return hex;

	if (!as_decimals(w, values, MIN(FEW_FORMS, values.count / 2)) &&
	    decimals_or_text(w, values) == VARIABLE_TEXT)
		return VARIABLE_TEXT;
	/* A value without a number is cheapest with that of the one before. */
	for (uint32_t i = 0; i < values.count; i++)
		if (w->numbers.at[i] == NO_NUMBER)
			w->numbers.at[i] = i ? w->numbers.at[i - 1] : 0;
	return VARIABLE_DECIMAL;
}

static void list_values(struct buf *out, struct value_list values)
{
	for (uint32_t i = 0; i < values.count; i++)
		buf_add_short(out, values.at[i], '\n', TEXT_SLACK);
}

static void put_list(struct variable_writer *w, const uint64_t *values, uint32_t count)
{
	struct list_size size = number_list_put(&w->lists, values, count, !w->never_predicts);
	size_t body_size = size.body;

	w->saved += size.saved;
	if (body_size < LONG_LIST)
		return;
	w->lists.len -= body_size;
	buf_add(&w->long_lists, (struct slice){ w->lists.at + w->lists.len, body_size });
	put_uint(&w->lists, w->long_ends.len);
	vec_push(&w->long_ends, (uint32_t)w->long_lists.len);
}

void variable_put(struct variable_writer *w, const struct slice *values, uint32_t count)
{
	struct value_list list = { values, count, true };

	for (uint32_t i = 1; i < count; i++)
		list.is_even &= values[i].len == values[0].len;
	w->numbers.len = 0;
	vec_reserve(&w->found.indexes, count);
	vec_reserve(&w->other.indexes, count);
	vec_reserve(&w->numbers, count);

	enum variable_kind kind = find_kind(w, list);

	buf_add(&w->forms, buf_slice(&w->found.distinct.text));
	put_uint(&w->lists, (uint64_t)intern_count(&w->found.distinct) * VARIABLE_KINDS + kind);
	put_list(w, w->found.indexes.at, count);
	for (size_t start = 0; start < w->numbers.len; start += count)
		put_list(w, w->numbers.at + start, count);
	if (kind == VARIABLE_TEXT)
		buf_add(&w->values, buf_slice(&w->found.distinct.text));
	else
		list_values(&w->values, list);
}
