#include "fields/field_query.h"

#include "fields/reader.h"

struct field_query {
	struct query query; /* its text is the name */
	enum { FIELD_EXISTS, FIELD_TEXT, FIELD_RANGE } test;
	struct buf value;
	struct number low, high;
};

static int field_start(const struct query *query, const struct snapshot *snapshot, void **state,
		       UNUSED struct error *err)
{
	const struct field_query *q = (const struct field_query *)query;

	*state = field_reader_new(
		snapshot, &(struct wanted_field){ query_text(query), q->test == FIELD_RANGE }, 1);
	if (q->test == FIELD_TEXT)
		field_reader_seek(*state, buf_slice(&q->value));
	return 0;
}

static void field_stop(void *state)
{
	field_reader_free(state);
}

/* Most numbers have one of a few exponents. For each, the range is one of integers. */
struct digit_range {
	bool is_known;
	int64_t first, last;
};

/* The least digits that, with this exponent, reach the bound or lie above it. */
static int64_t least_digits(struct number bound, int32_t exponent, bool is_above)
{
	__int128 low = INT64_MIN + 1;

	for (__int128 high = INT64_MAX; low < high;) {
		__int128 middle = low + (high - low) / 2;

		if (number_compare((struct number){ middle, exponent }, bound) < (int)is_above)
			low = middle + 1;
		else
			high = middle;
	}
	return (int64_t)low;
}

static void find_in_range(const struct field_query *q, const struct field_column *column,
			  struct lineset *found)
{
	enum { PLACES = 20 };
	struct digit_range ranges[PLACES] = { 0 };

	for (size_t i = 0; i < column->lines.len; i++) {
		struct small_number n = column->numbers.at[i];
		bool is_in;

		if (n.exponent > 0 || n.exponent <= -PLACES || n.digits == INT64_MAX ||
		    n.digits == INT64_MIN) {
			struct number whole = small_numbers_at(&column->numbers, i);

			is_in = number_compare(q->low, whole) <= 0 &&
				number_compare(whole, q->high) <= 0;
		} else {
			struct digit_range *range = &ranges[-n.exponent];

			if (!range->is_known)
				*range = (struct digit_range){
					true, least_digits(q->low, n.exponent, false),
					least_digits(q->high, n.exponent, true) - 1
				};
			is_in = n.digits >= range->first && n.digits <= range->last;
		}
		if (is_in)
			lineset_add(found, column->lines.at[i]);
	}
}

static int field_keep(const struct query *query, void *state, struct scan *scan,
		      struct lineset *set, struct error *err)
{
	const struct field_query *q = (const struct field_query *)query;
	AUTO_FIELD_COLUMNS columns = { 0 };
	struct lineset found;

	TRY(field_reader_get(state, scan, set, &columns, err));

	const struct field_column *column = columns.at[0];
	uint32_t code =
		q->test == FIELD_TEXT ? intern_find(&column->values, buf_slice(&q->value)) : 0;

	if (!column->lines.len || code == INTERN_NONE)
		return 0;
	lineset_none(&found, scan->segment);
	if (q->test == FIELD_RANGE)
		find_in_range(q, column, &found);
	for (size_t i = 0; i < column->codes.len; i++)
		if (q->test == FIELD_EXISTS || column->codes.at[i] == code)
			lineset_add(&found, column->lines.at[i]);
	return lineset_keep(set, &found);
}

static void field_release(struct query *query)
{
	buf_release(&((struct field_query *)query)->value);
}

static struct field_query *field_query_new(struct slice name)
{
	static const struct query_type type = { field_start, field_stop, field_keep,
						field_release };
	struct field_query *q = query_new_text(&type, COST_TEXT, sizeof(*q), name);

	q->query.is_derived = true;
	return q;
}

struct query *query_field_exists(struct slice name)
{
	return &field_query_new(name)->query;
}

struct query *query_field_text(struct slice name, struct slice value)
{
	struct field_query *q = field_query_new(name);

	q->test = FIELD_TEXT;
	buf_add(&q->value, value);
	return &q->query;
}

struct query *query_field_range(struct slice name, const struct number *low,
				const struct number *high)
{
	struct field_query *q = field_query_new(name);

	q->test = FIELD_RANGE;
	q->low = low ? *low : (struct number){ -1, 2 * NUMBER_EXPONENT };
	q->high = high ? *high : (struct number){ 1, 2 * NUMBER_EXPONENT };
	return &q->query;
}
