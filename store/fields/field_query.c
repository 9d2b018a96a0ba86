#include "fields/field_query.h"

#include "fields/column.h"
#include "parse/fields/grammar.h"

struct field_query {
	struct query query; /* its text is the name */
	bool takes_any;
	struct interner texts;
	VEC(struct taken_range {
		bool has_low, has_high;
		struct number low, high;
	}) ranges;
};

static int field_start(const struct query *query, const struct snapshot *snapshot, void **state,
		       UNUSED struct error *err)
{
	const struct field_query *q = (const struct field_query *)query;
	struct slice name = query_text(query);

	*state = field_reader_new(snapshot, &name, 1);
	if (!q->takes_any && !q->ranges.len && intern_count(&q->texts) == 1)
		field_reader_seek(*state, intern_text(&q->texts, 0));
	return 0;
}

static void field_stop(void *state)
{
	field_reader_free(state);
}

static bool takes(const struct field_query *q, const struct field_column *column, uint32_t code)
{
	struct slice value = intern_text(&column->values, code);
	struct number n;

	if (q->takes_any || intern_find(&q->texts, value) != INTERN_NONE)
		return true;
	if (!q->ranges.len ||
	    !field_number(query_text(&q->query), value, column->decimal_marks.at[code], &n))
		return false;
	vec_each(range, &q->ranges)
		if ((!range->has_low || number_compare(range->low, n) <= 0) &&
		    (!range->has_high || number_compare(n, range->high) <= 0))
			return true;
	return false;
}

static int field_keep(const struct query *query, void *state, struct scan *scan,
		      struct lineset *set, struct error *err)
{
	AUTO_FIELD_COLUMNS columns = { 0 };
	struct lineset found;

	TRY(field_reader_get(state, scan, set, &columns, err));

	const struct field_column *column = columns.at[0];
	AUTO_FREE bool *taken = xcalloc(intern_count(&column->values) + 1, sizeof(*taken));
	bool any = false;

	for (uint32_t code = 0; code < intern_count(&column->values); code++)
		any |= taken[code] = takes((const struct field_query *)query, column, code);
	if (!any)
		return 0;
	lineset_none(&found, scan->segment);
	for (size_t i = 0; i < column->codes.len; i++)
		if (taken[column->codes.at[i]])
			lineset_add(&found, column->lines.at[i]);
	return lineset_keep(set, &found);
}

static void field_release(struct query *query)
{
	struct field_query *q = (struct field_query *)query;

	intern_release(&q->texts);
	vec_release(&q->ranges);
}

struct query *query_field(struct slice name)
{
	static const struct query_type type = { field_start, field_stop, field_keep,
						field_release };
	struct field_query *q = query_new_text(&type, COST_TEXT, sizeof(*q), name);

	q->query.is_derived = true;
	return &q->query;
}

void query_field_take_any(struct query *query)
{
	((struct field_query *)query)->takes_any = true;
}

void query_field_take_text(struct query *query, struct slice value)
{
	intern(&((struct field_query *)query)->texts, value);
}

void query_field_take_numbers(struct query *query, const struct number *low,
			      const struct number *high)
{
	const struct number none = { 0 };

	vec_push(&((struct field_query *)query)->ranges,
		 (struct taken_range){ low, high, low ? *low : none, high ? *high : none });
}
