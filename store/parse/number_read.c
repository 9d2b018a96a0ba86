#include "parse/number_read.h"

enum { EXPONENT_LIMIT = 9999, UNIT_LIMIT = 32 };

static const char *const missing_words[] = {
	"-",
	"--",
	"---",
	"\u2013",
	"\u2014",
	"?",
	"NA",
	"N/A",
	"n.a.",
	"NaN",
	"-NaN",
	"+NaN",
	"inf",
	"-inf",
	"+inf",
	"infinity",
	"-infinity",
	"null",
	"none",
	"nil",
	"\\N",
	"#N/A",
	"#NUM!",
	"#REF!",
	"#DIV/0!",
	"#VALUE!",
	"#NAME?",
	"#NULL!",
	"missing",
	"not counted",
	"not supported",
	"not available",
	"unknown error",
	"insufficient permissions",
	"GPU is lost",
	"GPU requires reset",
	"deprecated",
};
static const char *const unit_prefixes[] = { "",   "k",  "K",  "M",      "G",     "T",
					     "P",  "m",  "u",  "n",      "p",     "Ki",
					     "Mi", "Gi", "Ti", "\u00b5", "\u03bc" };
static const char *const scaled_units[] = { "s", "B", "Hz", "W", "Wh", "J", "V" };
static const char *const unit_words[] = {
	"sec",   "second", "seconds", "byte",  "bytes", "bit",    "bits", "flop", "flops",
	"cycle", "cycles", "watt",    "watts", "joule", "joules", "inst", "ops",
};
static const char *const plain_units[] = { "%", "min", "h",   "K",     "M",       "G",      "T",
					   "C", "mA",  "rpm", "count", "\u00b0C", "percent" };
/* The plain, the no-break, the narrow no-break and the thin space. */
static const char *const spaces[] = { " ", "\u00a0", "\u202f", "\u2009" };

static bool is_among(struct slice text, const char *const *words, size_t count,
		     bool (*equal)(struct slice, struct slice))
{
	for (size_t i = 0; i < count && text.len; i++)
		if (to_lower(*text.ptr) == to_lower(*words[i]) && equal(text, slice_of(words[i])))
			return true;
	return false;
}

bool number_is_missing(struct slice text)
{
	if (!text.len)
		return true;
	if (is_digit(text.ptr[0]) || is_digit(text.ptr[text.len - 1]))
		return false;
	if ((slice_starts(text, S("<")) && slice_chop(&text, S(">"))) ||
	    (slice_starts(text, S("[")) && slice_chop(&text, S("]"))))
		text = slice_from(text, 1);
	return is_among(text, missing_words, COUNT_OF(missing_words), slice_eq_nocase);
}

bool number_is_unit(struct slice text)
{
	struct slice top;

	slice_cut(&text, '/', &top);
	if (is_among(top, plain_units, COUNT_OF(plain_units), slice_eq))
		return true;
	for (size_t i = 0; i < COUNT_OF(unit_prefixes); i++) {
		struct slice base = top;

		if (slice_skip(&base, slice_of(unit_prefixes[i])) &&
		    (is_among(base, scaled_units, COUNT_OF(scaled_units), slice_eq) ||
		     is_among(base, unit_words, COUNT_OF(unit_words), slice_eq_nocase)))
			return true;
	}
	return false;
}

static bool skip_space(struct slice *in)
{
	for (size_t i = 0; i < COUNT_OF(spaces); i++)
		if (slice_skip(in, slice_of(spaces[i])))
			return true;
	return false;
}

/* Steps over a sign, and tells whether it was a minus. */
static bool take_minus(struct slice *in)
{
	return !slice_skip(in, S("+")) && (slice_skip(in, S("-")) || slice_skip(in, S("\u2212")));
}

/* A number while it is read. */
struct number_scan {
	struct slice in;
	struct number number;
	int kept;   /* significant digits */
	bool valid; /* so far */
};

/* Appends a run of digits and returns its length. */
static size_t take_digits(struct number_scan *s, bool fraction)
{
	size_t n = 0;

	for (; n < s->in.len && n <= EXPONENT_LIMIT && is_digit(s->in.ptr[n]); n++) {
		if (s->kept < NUMBER_DIGITS) {
			s->number.digits = s->number.digits * 10 + (s->in.ptr[n] - '0');
			s->number.exponent -= fraction;
			s->kept += s->number.digits != 0;
		} else {
			s->number.exponent += !fraction;
		}
	}
	s->in = slice_from(s->in, n);
	return n;
}

/* The mark that `in` starts with, if a digit follows it and it can stand between groups. */
static struct slice group_mark(struct slice in, char decimal)
{
	char other = other_decimal_mark(decimal);
	struct slice rest = in;
	bool found = slice_skip(&rest, (struct slice){ &other, 1 }) || skip_space(&rest) ||
		     slice_skip(&rest, S("'")) || slice_skip(&rest, S("\u2019"));

	return slice_head(in, found && rest.len && is_digit(*rest.ptr) ? in.len - rest.len : 0);
}

/* Reads what follows a first group of `first` digits, and returns the number of groups. */
static size_t take_groups(struct number_scan *s, struct slice mark, size_t first)
{
	size_t groups = 0;
	size_t inner = 0; /* the width of the inner groups: 3, or in India 2 */
	size_t width = 0;

	s->valid = first >= 1 && first <= 3 && s->kept == (int)first;
	while (s->valid && s->in.len > mark.len && is_digit(s->in.ptr[mark.len]) &&
	       slice_skip(&s->in, mark)) {
		if (groups++ == 1)
			inner = width;
		s->valid = width == inner && groups < NUMBER_DIGITS;
		width = take_digits(s, false);
	}
	s->valid &= width == 3 && (!inner || inner == 3 || (inner == 2 && first <= 2));
	return groups;
}

static bool take_exponent(struct number_scan *s)
{
	struct slice rest = slice_from(s->in, 1);
	bool minus = take_minus(&rest);
	uint64_t exponent;

	if (!s->in.len || to_lower(*s->in.ptr) != 'e' || !slice_take_u64(&rest, &exponent))
		return false;
	s->in = rest;
	s->valid &= exponent <= EXPONENT_LIMIT;
	if (s->valid)
		s->number.exponent += minus ? -(int32_t)exponent : (int32_t)exponent;
	return true;
}

static bool take_unit(struct slice rest, struct slice *unit)
{
	bool spaced = skip_space(&rest);

	*unit = rest;
	if (!rest.len || rest.len > UNIT_LIMIT)
		return !rest.len;
	if (spaced && is_letter(*rest.ptr)) {
		size_t n = 0;

		while (n < rest.len && (is_letter(rest.ptr[n]) || rest.ptr[n] == '/'))
			n++;
		if (n == rest.len)
			return true;
	}
	return number_is_unit(rest);
}

static bool read_any(struct slice text, char decimal, struct number_reading *out)
{
	bool minus = take_minus(&text);
	struct number_scan s = { .in = text, .valid = true };
	size_t whole = take_digits(&s, false);
	bool could_lead = whole >= 1 && whole <= 3 && s.kept == (int)whole;
	struct slice mark = group_mark(s.in, decimal);
	size_t groups = mark.len ? take_groups(&s, mark, whole) : 0;
	bool pointed = slice_skip(&s.in, (struct slice){ &decimal, 1 });
	size_t fraction = pointed ? take_digits(&s, true) : 0;
	bool scaled = take_exponent(&s);

	if (!s.valid || !(whole + fraction) || (groups && scaled) || !take_unit(s.in, &out->unit))
		return false;
	out->number =
		(struct number){ minus ? -s.number.digits : s.number.digits, s.number.exponent };
	if (groups)
		out->ambiguous =
			groups == 1 && !pointed && *mark.ptr == other_decimal_mark(decimal);
	else
		out->ambiguous = could_lead && fraction == 3 && !scaled;
	return true;
}

/* The quick way for nearly every cell: a few digits with at most a minus and a decimal mark. */
static bool read_plain(struct slice text, char decimal, struct number_reading *out)
{
	bool minus = slice_skip(&text, S("-"));

	if (!number_read_digits(text, decimal, &out->number))
		return false;
	if (minus)
		out->number.digits = -out->number.digits;
	out->unit = S("");
	out->ambiguous =
		out->number.exponent == -3 && text.len <= strlen("123.456") && *text.ptr != '0';
	return true;
}

enum cell_kind number_read(struct slice text, char decimal, struct number_reading *out)
{
	if (read_plain(text, decimal, out))
		return CELL_NUMBER;
	if (number_is_missing(text))
		return CELL_MISSING;
	return !is_letter(*text.ptr) && read_any(text, decimal, out) ? CELL_NUMBER : CELL_TEXT;
}

static bool is_ip_address(struct slice text)
{
	struct slice part;
	uint64_t value;
	int parts = 0;

	for (; slice_next(&text, '.', &part); parts++)
		if (!slice_to_u64(part, &value) || value > UINT8_MAX)
			return false;
	return parts == 4;
}

char number_decimal_mark(struct slice text)
{
	if (!slice_has(text, '.') && !slice_has(text, ','))
		return 0;

	struct number_reading reading;
	bool point = number_read(text, '.', &reading) == CELL_NUMBER;
	bool comma = number_read(text, ',', &reading) == CELL_NUMBER;

	if (point == comma || is_ip_address(text))
		return 0;
	return point ? '.' : ',';
}

bool number_read_plain(struct slice text, struct number *out)
{
	struct number_reading reading;

	if (number_read_digits(text, '.', out))
		return true;
	for (size_t i = 0; i < text.len; i++)
		if (!is_digit(text.ptr[i]) && !slice_has(S("+-.eE"), text.ptr[i]))
			return false;
	if (number_read(text, '.', &reading) != CELL_NUMBER || reading.unit.len)
		return false;
	*out = reading.number;
	return true;
}
