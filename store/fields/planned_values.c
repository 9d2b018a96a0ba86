#include "fields/planned_values.h"

#include "base/vectorised.h"
#include "db/segment/spell.h"

enum { MOST_CODES = 16384 }; /* that are remembered for one variable */

/* Which of its pattern's strings the i-th line has. */
static inline uint32_t member_of(const struct planned_lines *l, uint32_t i,
				 const struct plan_variable *variable)
{
	return l->strings[variable->part][i] - variable->first;
}

bool planned_is_harmless(const struct planned_lines *l, uint32_t i)
{
	vec_each(doubtful, &l->plan->doubtful) {
		const struct plan_variable *v = *doubtful;
		uint32_t form = variable_form_at(v->block, v->facts->variable, member_of(l, i, v));

		if (v->facts->forms[form].risk > v->allowed)
			return false;
	}
	return true;
}

static void add_core(struct buf *out, const struct plan_variable *variable, uint32_t member)
{
	const struct variable_facts *facts = variable->facts;
	char *start = buf_room(out, variable->item->longest + TEXT_SLACK);
	size_t len = (size_t)(spell_value(variable->block, facts->variable, member, start) - start);

	len -= MIN(len, facts->prefix.len + facts->suffix.len);
	memmove(start, start + facts->prefix.len, len);
	out->len += len;
}

static void add_as_text(const struct planned_lines *l, uint32_t i, const struct plan_value *value,
			const struct value_sink *sink)
{
	const struct line_plan *plan = l->plan;
	struct line_field field = { sink->field.name };
	struct slice rest = { value->text, value->len };
	struct buf *text = sink->scratch;
	struct slice literal;

	text->len = 0;
	while (slice_cut(&rest, PLACEHOLDER, &literal)) {
		const struct plan_variable *variable =
			&plan->variables.at[placeholder_index(rest.ptr - 1)];

		buf_add(text, literal);
		add_core(text, variable, member_of(l, i, variable));
		rest = slice_from(rest, PLACEHOLDER_BYTES - 1);
	}
	buf_add(text, literal);
	field.text = text->len ? buf_slice(text) : S("");
	if (plan->table)
		field.decimal_mark = table_header_decimal_mark(plan->table, field.text);
	sink->add(sink->context, sink->wanted, l->lines[i], &field);
}

/* `code_plus_one` remembers the column's code for this value, so that it is spelled only once. */
static inline void add_coded(const struct planned_lines *l, uint32_t i,
			     const struct plan_value *value, const struct value_sink *sink,
			     uint32_t *code_plus_one)
{
	struct field_column *column = sink->column;
	size_t entries = column->codes.len;

	if (*code_plus_one) {
		field_column_add(column, l->lines[i], *code_plus_one - 1);
		return;
	}
	add_as_text(l, i, value, sink);
	if (column->codes.len > entries)
		*code_plus_one = *vec_last(&column->codes) + 1;
}

void planned_add_one(const struct planned_lines *l, uint32_t i, struct plan_value *value,
		     const struct value_sink *sink)
{
	if (!sink->field.name.len && !value->code_plus_one)
		value->code_plus_one =
			field_column_code(sink->column, (struct slice){ value->text, value->len }) +
			1;
	if (value->code_plus_one ||
	    (!sink->field.as_numbers && !memchr(value->text, PLACEHOLDER, value->len)))
		add_coded(l, i, value, sink, &value->code_plus_one);
	else
		add_as_text(l, i, value, sink);
}

/* A variable's values in some lines: the form of each, and how far its number is above the least.
 */
struct line_values {
	const struct variable_facts *facts;
	struct number_list numbers;
	uint64_t forms[PAGE_LINES], above_base[PAGE_LINES];
};

/* A variable of text has only forms. */
static struct number_list numbers_of(const struct plan_variable *variable)
{
	const struct block_variable *v = variable->facts->variable;
	const struct number_list *lists = &variable->block->lists.at[v->list];

	return v->kind == VARIABLE_TEXT ? (struct number_list){ .bits = lists->bits } : lists[1];
}

static const struct number_list *forms_of(const struct plan_variable *variable)
{
	return &variable->block->lists.at[variable->facts->variable->list];
}

VECTORISED static void gather(const struct planned_lines *l, const struct plan_variable *variable,
			      const struct number_list *list, uint64_t *restrict above_base)
{
	const uint32_t *strings = l->strings[variable->part];
	const uint32_t first = variable->first;
	const struct number_list from = *list;

#pragma GCC unroll 4
	for (size_t i = 0, count = l->count; i < count; i++)
		above_base[i] =
			bits_at(from.bits, (size_t)(strings[i] - first) * from.width) & from.mask;
}

VECTORISED static void gather_values(const struct planned_lines *l,
				     const struct plan_variable *variable,
				     struct line_values *restrict out)
{
	const uint64_t last_form = variable->facts->variable->form_count - 1;
	const uint64_t base = forms_of(variable)->base;

	out->facts = variable->facts;
	out->numbers = numbers_of(variable);
	gather(l, variable, &out->numbers, out->above_base);
	if (!last_form) {
		memset(out->forms, 0, l->count * sizeof(*out->forms));
		return;
	}
	gather(l, variable, forms_of(variable), out->forms);
	for (size_t i = 0, count = l->count; i < count; i++)
		out->forms[i] = MIN(base + out->forms[i], last_form);
}

/* This and the next write codes from line `i` on, and return the line where they had to stop. */
static uint32_t code_numbers(const struct line_values *v, uint32_t i, uint32_t count,
			     uint32_t *restrict out)
{
	const struct form_facts *forms = v->facts->forms;

	for (; i < count; i++) {
		uint32_t places = forms[v->forms[i]].places;
		uint64_t digits = v->numbers.base + v->above_base[i];

		if (places == NOT_PLAIN || digits > MOST_CODED)
			break;
		*out++ = (uint32_t)digits << PLACE_BITS | places;
	}
	return i;
}

static inline uint32_t *code_slot(const struct line_values *v, uint32_t i)
{
	return &v->facts->codes_plus_one[v->forms[i] * (v->numbers.mask + 1) + v->above_base[i]];
}

static uint32_t code_texts(const struct line_values *v, uint32_t i, uint32_t count,
			   uint32_t *restrict out)
{
	for (; i < count && *code_slot(v, i); i++)
		*out++ = *code_slot(v, i) - 1;
	return i;
}

/*
 * Whether a variable's numbers give codes without being spelled, or its values are few enough to
 * remember theirs.
 */
static bool can_code(const struct planned_lines *l, const struct plan_variable *variable,
		     const struct value_sink *sink)
{
	struct variable_facts *facts = variable->facts;
	const struct block_variable *v = facts->variable;
	const struct number_list numbers = numbers_of(variable);

	if (MAX(forms_of(variable)->width, numbers.width) > BITS_AT_ONCE)
		return false;
	if (sink->field.as_numbers)
		return v->kind == VARIABLE_DECIMAL &&
		       !(l->plan->table && l->plan->table->decimal_mark == ',');
	if (!facts->coded_for && v->list_count <= 2 && numbers.mask < MOST_CODES / v->form_count) {
		facts->coded_for = sink->column;
		facts->codes_plus_one =
			xcalloc(v->form_count * (numbers.mask + 1), sizeof(uint32_t));
	}
	return facts->coded_for == sink->column;
}

/* For a line that code_numbers() or code_texts() has stopped at. */
static void add_uncoded(const struct planned_lines *l, uint32_t i, const struct line_values *v,
			const struct plan_value *value, const struct value_sink *sink)
{
	int32_t places = v->facts->forms[v->forms[i]].places;

	if (!sink->field.as_numbers)
		add_coded(l, i, value, sink, code_slot(v, i));
	else if (places == NOT_PLAIN)
		add_as_text(l, i, value, sink);
	else
		field_column_add_number(
			sink->column, l->lines[i],
			(struct number){ v->numbers.base + v->above_base[i], -places });
}

void planned_add_all(const struct planned_lines *l, struct plan_value *value,
		     const struct value_sink *sink)
{
	struct field_column *column = sink->column;
	struct line_values values;

	if (!value->only || !can_code(l, value->only, sink)) {
		for (uint32_t i = 0; i < l->count; i++)
			planned_add_one(l, i, value, sink);
		return;
	}
	gather_values(l, value->only, &values);
	vec_reserve(&column->lines, l->count);
	vec_reserve(&column->codes, l->count);
	for (uint32_t i = 0, end; i < l->count; i = end + 1) {
		end = (sink->field.as_numbers ? code_numbers : code_texts)(
			&values, i, l->count, column->codes.at + column->codes.len);
		memcpy(column->lines.at + column->lines.len, l->lines + i,
		       (end - i) * sizeof(*l->lines));
		column->codes.len = column->lines.len += end - i;
		if (end < l->count)
			add_uncoded(l, end, &values, value, sink);
	}
}
