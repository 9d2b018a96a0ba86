#include "base/hostlist.h"

#include <inttypes.h>

enum { MOST_DIGITS = 18, LONGEST_NAME = 1024, QUOTED_BYTES = 200 };

struct number_range {
	uint64_t low, high;
	size_t width;
};

/* Takes `07` or `07-12` from inside brackets, and the comma after it. */
static bool take_range(struct slice *in, struct number_range *range)
{
	size_t before = in->len;

	if (!slice_take_u64(in, &range->low))
		return false;
	range->width = before - in->len;
	range->high = range->low;
	if (slice_skip(in, S("-")) && !slice_take_u64(in, &range->high))
		return false;
	return !in->len || (slice_skip(in, S(",")) && in->len);
}

static bool is_separator(char c)
{
	return c == ',' || is_space(c);
}

/* Takes what lies between two separators outside brackets. */
static bool next_pattern(struct slice *list, struct slice *pattern)
{
	bool bracketed = false;
	size_t n = 0;

	while (list->len && is_separator(*list->ptr))
		*list = slice_from(*list, 1);
	for (; n < list->len && (bracketed || !is_separator(list->ptr[n])); n++)
		if (list->ptr[n] == '[' || list->ptr[n] == ']')
			bracketed = list->ptr[n] == '[';
	*pattern = slice_head(*list, n);
	*list = slice_from(*list, n);
	return n;
}

/* Counts stop just past the limit, so that they cannot overflow. */
static size_t capped(uint64_t count)
{
	return MIN(count, HOSTLIST_LIMIT + 1);
}

/* count_group() and count_pattern() return what is wrong with the list, or NULL. */
static const char *count_group(struct slice group, size_t *count, size_t *width)
{
	*count = *width = 0;
	do {
		struct number_range range;

		if (!take_range(&group, &range))
			return "brackets hold numbers and ranges, as in [01-04,07]";
		if (range.low > range.high)
			return "a range ends before it starts";
		*count = capped(*count + capped(range.high - range.low) + 1);
		*width = MAX(*width, range.width);
	} while (group.len);
	return NULL;
}

static const char *count_pattern(struct slice pattern, size_t *count)
{
	for (size_t length = 0, numbers, width;; length += width) {
		struct slice text;
		struct slice group;
		bool opens = slice_cut(&pattern, '[', &text);

		length += text.len;
		if (length > LONGEST_NAME)
			return "a name is longer than 1,024 bytes";
		if (slice_has(text, ']') || (opens && !slice_cut(&pattern, ']', &group)))
			return "its brackets do not pair up";
		if (!opens)
			return NULL;

		const char *fault = count_group(group, &numbers, &width);

		if (fault)
			return fault;
		*count = capped((uint64_t)*count * numbers);
	}
}

/* Most lists are one plain name, which needs no expanding. */
static bool is_one_name(struct slice list)
{
	for (size_t i = 0; i < list.len; i++)
		if (list.ptr[i] <= ',' || list.ptr[i] == '[' || list.ptr[i] == ']')
			return false;
	return list.len && list.len <= LONGEST_NAME;
}

int hostlist_count(struct slice list, size_t *count, struct error *err)
{
	struct slice quoted = slice_head(list, QUOTED_BYTES);

	*count = is_one_name(list);
	if (*count)
		return 0;
	for (struct slice pattern; next_pattern(&list, &pattern);) {
		size_t names = 1;
		const char *fault = count_pattern(pattern, &names);

		*count += names;
		if (!fault && *count > HOSTLIST_LIMIT)
			fault = "it is past the limit of 1,048,576 names";
		if (fault)
			return error_set(err, EINVAL, "host list \"%.*s\": %s", FMT(quoted), fault);
	}
	return 0;
}

struct expansion {
	struct buf name;
	int (*visit)(struct slice name, void *context, struct error *err);
	void *context;
};

static void add_padded(struct buf *out, uint64_t number, size_t width)
{
	for (uint64_t rest = number / 10; rest && width; rest /= 10)
		width--;
	for (; width > 1; width--)
		buf_addc(out, '0');
	buf_add_decimal(out, number);
}

/* Goes as deep as the pattern has groups, which LONGEST_NAME bounds. */
static int expand(struct expansion *x, struct slice pattern, struct error *err)
{
	struct slice text;
	struct slice group;
	bool opens = slice_cut(&pattern, '[', &text);

	buf_add(&x->name, text);
	if (!opens)
		return x->visit(buf_slice(&x->name), x->context, err);
	slice_cut(&pattern, ']', &group);

	size_t stem = x->name.len;

	for (struct number_range range; take_range(&group, &range);) {
		for (uint64_t i = 0; i <= range.high - range.low; i++) {
			x->name.len = stem;
			add_padded(&x->name, range.low + i, range.width);
			TRY(expand(x, pattern, err));
		}
	}
	return 0;
}

int hostlist_each(struct slice list,
		  int (*visit)(struct slice name, void *context, struct error *err), void *context,
		  struct error *err)
{
	if (is_one_name(list)) {
		TRY(visit(list, context, err));
		return 0;
	}

	struct expansion x = { .visit = visit, .context = context };
	size_t count;
	int status = hostlist_count(list, &count, err);

	for (struct slice pattern; status >= 0 && next_pattern(&list, &pattern); x.name.len = 0)
		status = expand(&x, pattern, err);
	buf_release(&x.name);
	return MIN(status, 0);
}

static int compare_numbers(struct slice a, struct slice b)
{
	while (a.len && *a.ptr == '0')
		a = slice_from(a, 1);
	while (b.len && *b.ptr == '0')
		b = slice_from(b, 1);
	return a.len == b.len ? slice_compare(a, b) : COMPARE(a.len, b.len);
}

int hostlist_compare(struct slice a, struct slice b)
{
	struct slice x = a;
	struct slice y = b;
	int order = 0;

	while (!order && x.len && y.len) {
		if (is_digit(*x.ptr) && is_digit(*y.ptr)) {
			order = compare_numbers(slice_take_digits(&x), slice_take_digits(&y));
			continue;
		}
		order = (unsigned char)*x.ptr - (unsigned char)*y.ptr;
		x = slice_from(x, 1);
		y = slice_from(y, 1);
	}
	if (!order)
		order = COMPARE(x.len, y.len);
	return order ? order : slice_compare(a, b);
}

bool hostlist_differ(struct slice a, struct slice b, struct slice *in_a, struct slice *in_b)
{
	size_t start = slice_common_prefix(a, b);

	while (slice_eq(a, b) && start && !is_digit(a.ptr[start - 1]))
		start--;
	while (start && is_digit(a.ptr[start - 1]))
		start--;
	a = slice_from(a, start);
	b = slice_from(b, start);
	*in_a = slice_take_digits(&a);
	*in_b = slice_take_digits(&b);
	return in_a->len && in_b->len && slice_eq(a, b);
}

/* The number that `name` has in place of `number`, a part of `model`. Empty if it is not alike. */
static struct slice number_in(struct slice name, struct slice model, struct slice number)
{
	if (!slice_skip(&name, slice_between(model.ptr, number.ptr)))
		return S("");

	struct slice digits = slice_take_digits(&name);
	bool alike = slice_eq(name, slice_between(slice_end(number), slice_end(model)));

	return alike && digits.len <= MOST_DIGITS ? digits : S("");
}

/* Whether a range that starts at `low` and has come to `last` goes on with `next`. */
static bool continues(struct slice low, struct slice last, struct slice next)
{
	uint64_t a;
	uint64_t b;

	return slice_to_u64(last, &a) && slice_to_u64(next, &b) && b == a + 1 &&
	       (next.len == low.len || (next.len > low.len && *next.ptr != '0'));
}

/* Writes the first names, which differ only in `number` of the first. Returns how many. */
static size_t compress_group(struct buf *out, const struct slice *names, size_t count,
			     struct slice number)
{
	size_t done = 0;

	buf_add(out, slice_between(names->ptr, number.ptr));
	for (struct slice next = number; next.len;) {
		struct slice low = next;
		struct slice high;

		buf_addc(out, done ? ',' : '[');
		buf_add(out, low);
		do {
			high = next;
			next = ++done < count ? number_in(names[done], *names, number) : S("");
		} while (continues(low, high, next));
		if (!slice_eq(low, high))
			buf_printf(out, "-%.*s", FMT(high));
	}
	buf_addc(out, ']');
	buf_add(out, slice_between(slice_end(number), slice_end(*names)));
	return done;
}

void hostlist_compress(struct buf *out, const struct slice *names, size_t count)
{
	for (size_t i = 0; i < count;) {
		struct slice number;
		struct slice next;

		if (i)
			buf_addc(out, ',');
		if (i + 1 < count && hostlist_differ(names[i], names[i + 1], &number, &next) &&
		    MAX(number.len, next.len) <= MOST_DIGITS)
			i += compress_group(out, names + i, count - i, number);
		else
			buf_add(out, names[i++]);
	}
}

bool host_is_list(struct slice host)
{
	enum { MOST_BYTES = 16 << 10, MOST_NAMES = 32768 };
	struct error ignored;
	size_t count;

	return (slice_has(host, '[') || slice_has(host, ',')) && host.len <= MOST_BYTES &&
	       hostlist_count(host, &count, &ignored) >= 0 && count && count <= MOST_NAMES;
}

struct slice host_short_name(struct slice name)
{
	struct slice rest = name;
	struct slice first;

	slice_cut(&rest, '.', &first);
	return first.len && !slice_is_u64(first) ? first : name;
}
