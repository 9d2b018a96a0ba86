#include "fields/field_query.h"

#include "fields/reader.h"

struct field_query {
	struct query query; /* its text is the name */
	enum { FIELD_EXISTS, FIELD_TEXT, FIELD_RANGE } test;
	struct buf value;
	struct number low, high;
	struct range digits[IS_LISTED + 1]; /* those in range, for each number of places */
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

/* The least digits that, with that many places, reach the bound or lie above it. */
static uint32_t least_digits(struct number bound, int32_t places, bool is_above)
{
	return (uint32_t)partition_point(digits, (size_t)MOST_CODED + 1,
					 number_compare((struct number){ digits, -places }, bound) <
						 (int)is_above);
}

static void find_in_range(const struct field_query *q, const struct field_column *column,
			  uint8_t *restrict hits)
{
	const uint16_t *lines = column->lines.at;
	const uint32_t *codes = column->codes.at;

	for (size_t i = 0, count = column->lines.len; i < count; i++) {
		struct range digits = q->digits[codes[i] & IS_LISTED];

		hits[lines[i]] |=
			(codes[i] >> PLACE_BITS) - digits.start < digits.end - digits.start;
	}
	for (size_t i = 0; column->listed.len && i < column->lines.len; i++) {
		if ((codes[i] & IS_LISTED) != IS_LISTED)
			continue;

		struct number n = field_column_number(column, codes[i]);

		hits[lines[i]] |= number_compare(q->low, n) <= 0 && number_compare(n, q->high) <= 0;
	}
}

static void find_text(const struct field_query *q, const struct field_column *column,
		      uint8_t *restrict hits)
{
	const uint16_t *lines = column->lines.at;
	const uint32_t *codes = column->codes.at;
	uint32_t code = intern_find(&column->values, buf_slice(&q->value));
	bool takes_any = q->test == FIELD_EXISTS;

	for (size_t i = 0, count = column->lines.len; i < count; i++)
		hits[lines[i]] |= takes_any | (codes[i] == code);
}

static int field_keep(const struct query *query, void *state, struct scan *scan,
		      struct lineset *set, struct error *err)
{
	const struct field_query *q = (const struct field_query *)query;
	AUTO_FIELD_COLUMNS columns = { 0 };
	bool any = false;

	TRY(field_reader_get(state, scan, set, &columns, err));
	if (!columns.at[0]->lines.len)
		return 0;

	uint32_t pages = segment_pages(scan->segment);
	AUTO_FREE uint8_t *hits = xcalloc(pages, PAGE_LINES);

	(q->test == FIELD_RANGE ? find_in_range : find_text)(q, columns.at[0], hits);
	for (uint32_t page = 0; page < pages; page++)
		any |= lineset_keep_page(set, page, hits + (size_t)page * PAGE_LINES);
	return any;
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
	for (int32_t places = 0; places < IS_LISTED; places++) {
		uint32_t start = least_digits(q->low, places, false);

		q->digits[places] =
			(struct range){ start, MAX(start, least_digits(q->high, places, true)) };
	}
	return &q->query;
}
