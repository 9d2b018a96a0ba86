#include "fields/pattern_reader.h"

#include "base/cancel.h"
#include "db/segment/spell.h"

enum { MOST_PLANS = 16384, MOST_CODES = 16384 };

void pattern_reader_release(struct pattern_reader *r)
{
	vec_each(plan, &r->plans)
		line_plan_release(plan);
	vec_release(&r->plans);
	intern_release(&r->plan_keys);
	string_groups_release(&r->groups);
	buf_release(&r->value);
}

/* The line at hand. */
struct planned_line {
	uint32_t line;
	const struct string_group *groups[LINE_PARTS];
	uint32_t members[LINE_PARTS]; /* which of its group each part is */
};

/* Makes the lists readable that the plan needs. False at damage. */
static bool expand(const struct string_groups *groups, const struct line_plan *plan,
		   const struct plan_variable *variable)
{
	const struct string_group *group = &groups->groups.at[plan->groups[variable->part]];
	const struct block_variable *v = variable->facts->variable;

	if (!variable->facts->is_expanded)
		variable->facts->is_expanded =
			block_expand_lists(group->block, group->item, v->list, v->list_count);
	return variable->facts->is_expanded;
}

static int make_plan(struct pattern_reader *r, struct scan *scan, struct line_plan *plan,
		     struct error *err)
{
	bool is_sound = true;

	line_plan_make(plan, &r->groups, r->parser, r->wanted, r->count);
	if (plan->state != PLAN_MADE)
		return 0;
	vec_each(variable, &plan->doubtful)
		is_sound &= expand(&r->groups, plan, *variable);
	vec_each(value, &plan->values) {
		struct slice rest = { value->text, value->len };

		for (struct slice before; slice_cut(&rest, PLACEHOLDER, &before);)
			is_sound &= expand(&r->groups, plan,
					   &plan->variables.at[placeholder_index(rest.ptr - 1)]);
	}
	return is_sound ? 0 : segment_damaged(scan->snapshot->store, scan->segment, err);
}

/* A plan is made for the second line that needs it. Sets *out to NULL if there is none. */
static int find_plan(struct pattern_reader *r, struct scan *scan, const uint32_t groups[LINE_PARTS],
		     const struct table_header *table, struct line_plan **out, struct error *err)
{
	const uint64_t key[] = { (uint64_t)groups[IN_HEADER] << 32 | groups[IN_MESSAGE],
				 (uintptr_t)table };
	struct slice bytes = { (const char *)key, sizeof(key) };
	uint32_t id = r->plans.len < MOST_PLANS ? intern(&r->plan_keys, bytes)
						: intern_find(&r->plan_keys, bytes);

	*out = NULL;
	if (id == r->plans.len)
		vec_push(&r->plans, (struct line_plan){ { groups[0], groups[1] }, table });
	else if (id != INTERN_NONE && r->plans.at[id].state == PLAN_SEEN_ONCE)
		TRY(make_plan(r, scan, &r->plans.at[id], err));
	if (id != INTERN_NONE && r->plans.at[id].state == PLAN_MADE) {
		r->groups.groups.at[groups[IN_MESSAGE]].last_plan_plus_one = id + 1;
		*out = &r->plans.at[id];
	}
	return 0;
}

static inline uint32_t form_of(const struct planned_line *l, const struct plan_variable *variable)
{
	const struct block_variable *v = variable->facts->variable;

	return v->form_count > 1 ? variable_form_at(l->groups[variable->part]->block, v,
						    l->members[variable->part])
				 : 0;
}

static void add_core(struct buf *out, const struct planned_line *l,
		     const struct plan_variable *variable)
{
	const struct string_group *group = l->groups[variable->part];
	const struct variable_facts *facts = variable->facts;
	char *start = buf_room(out, group->item->longest + TEXT_SLACK);
	char *end = spell_value(group->block, facts->variable, l->members[variable->part], start);
	size_t len = (size_t)(end - start);

	len -= MIN(len, facts->prefix.len + facts->suffix.len);
	memmove(start, start + facts->prefix.len, len);
	out->len += len;
}

/* Returns whether it was added. */
static bool add_as_text(struct pattern_reader *r, const struct line_plan *plan,
			const struct plan_value *value, const struct planned_line *l)
{
	struct line_field field = { r->wanted[value->wanted].name };
	struct slice rest = { value->text, value->len };
	struct slice literal;

	r->value.len = 0;
	while (slice_cut(&rest, PLACEHOLDER, &literal)) {
		buf_add(&r->value, literal);
		add_core(&r->value, l, &plan->variables.at[placeholder_index(rest.ptr - 1)]);
		rest = slice_from(rest, PLACEHOLDER_BYTES - 1);
	}
	buf_add(&r->value, literal);
	field.text = r->value.len ? buf_slice(&r->value) : S("");
	if (plan->table) {
		/* An empty cell is no field, and neither is one of a header that comes again. */
		if (!field.text.len || (value->only && slice_eq(field.text, field.name)))
			return false;
		field.decimal_mark = table_header_decimal_mark(plan->table, field.text);
	}
	r->add(r->context, value->wanted, l->line, &field);
	return true;
}

/* False unless its form is that of a plain number. */
static inline bool add_number(struct field_column *column, const struct plan_variable *variable,
			      const struct planned_line *l)
{
	struct form_facts form = variable->facts->forms[form_of(l, variable)];

	if (form.places == NOT_PLAIN)
		return false;

	const struct packed_block *block = l->groups[variable->part]->block;
	__int128 digits = number_list_at(&block->lists.at[variable->facts->variable->list + 1],
					 l->members[variable->part]);

	field_column_add_number(column, l->line,
				(struct number){ form.is_negative ? -digits : digits, -form.places });
	return true;
}

/* Where the column's code for the variable's value is remembered; NULL if it has too many. */
static inline uint32_t *code_place(const struct field_column *column,
				   const struct plan_variable *variable, const struct planned_line *l)
{
	struct variable_facts *facts = variable->facts;
	const struct block_variable *v = facts->variable;
	const struct number_list *list = &l->groups[variable->part]->block->lists.at[v->list + 1];
	uint64_t mask = v->kind == VARIABLE_TEXT ? 0 : list->mask;

	if (facts->coded_for != column) {
		if (facts->coded_for || v->list_count > 2 || mask >= MOST_CODES / v->form_count)
			return NULL;
		facts->coded_for = column;
		facts->codes_plus_one = xcalloc(v->form_count * (mask + 1), sizeof(uint32_t));
	}

	uint64_t above = mask ? number_list_at(list, l->members[variable->part]) - list->base : 0;

	return &facts->codes_plus_one[form_of(l, variable) * (mask + 1) + above];
}

static inline void add_value(struct pattern_reader *r, const struct line_plan *plan,
			     struct plan_value *value, const struct planned_line *l)
{
	struct field_column *column = r->columns[value->wanted];
	uint32_t *code = NULL;

	if (!column)
		return;
	if (r->wanted[value->wanted].as_numbers) {
		if (value->only && !(plan->table && plan->table->decimal_mark == ',') &&
		    add_number(column, value->only, l))
			return;
	} else if (value->only) {
		code = code_place(column, value->only, l);
	} else if (value->code_plus_one || !memchr(value->text, PLACEHOLDER, value->len)) {
		code = &value->code_plus_one;
	}

	size_t entries = column->codes.len;

	if (code && *code)
		field_column_add(column, l->line, *code - 1);
	else if (add_as_text(r, plan, value, l) && code && column->codes.len > entries)
		*code = *vec_last(&column->codes) + 1;
}

/* Returns 1, or 0 if the line must be parsed. */
static inline int read_line(struct pattern_reader *r, struct scan *scan,
			    const struct table_header *table, uint32_t line,
			    const uint32_t strings[LINE_PARTS], struct error *err)
{
	struct planned_line l = { line };
	uint32_t groups[LINE_PARTS];

	for (unsigned part = 0; part < LINE_PARTS; part++) {
		int group = string_group_of(&r->groups, scan, strings[part], err);

		TRY(group);
		groups[part] = (uint32_t)group;
	}
	for (unsigned part = 0; part < LINE_PARTS; part++) {
		l.groups[part] = &r->groups.groups.at[groups[part]];
		l.members[part] = strings[part] - l.groups[part]->first;
	}

	uint32_t last = l.groups[IN_MESSAGE]->last_plan_plus_one;
	struct line_plan *plan = last ? &r->plans.at[last - 1] : NULL;

	if (!plan || plan->groups[IN_HEADER] != groups[IN_HEADER] || plan->table != table)
		TRY(find_plan(r, scan, groups, table, &plan, err));
	if (!plan)
		return 0;
	vec_each(variable, &plan->doubtful)
		if ((*variable)->facts->forms[form_of(&l, *variable)].risk > (*variable)->allowed)
			return 0;
	vec_each(value, &plan->values)
		add_value(r, plan, value, &l);
	return 1;
}

int pattern_reader_read(struct pattern_reader *r, struct scan *scan, const struct lineset *set,
			const struct table_header *table, struct range *lines, struct error *err)
{
	/* Blanks and widths are not known of a placeholder. */
	if (table && (!table->delimiter || table->delimiter == ' '))
		return 0;
	for (uint32_t line = lines->start; line < lines->end; lines->start = line) {
		uint32_t page = line / PAGE_LINES;
		uint32_t end = MIN(lines->end, (page + 1) * PAGE_LINES);
		const uint32_t *headers;
		const uint32_t *messages;

		TRY(scan_page(scan, COLUMN_HEADER, page, &headers, err));
		TRY(scan_page(scan, COLUMN_MESSAGE, page, &messages, err));
		for (; line < end; line++) {
			const uint32_t strings[] = { headers[line % PAGE_LINES],
						     scan->segment->headers + messages[line % PAGE_LINES] };
			int is_read = lineset_has(set, line) ? read_line(r, scan, table, line, strings, err) : 1;

			lines->start = line;
			if (is_read <= 0)
				return is_read;
		}
		TRY(cancel_check(err));
		line = lineset_next(set, line);
	}
	return 0;
}
