#include "fields/pattern_reader.h"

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

/* Lines that follow each other in the set and have one plan. */
struct planned_lines {
	const struct string_group *groups[LINE_PARTS];
	uint32_t count;
	uint16_t lines[PAGE_LINES];
	uint16_t members[LINE_PARTS][PAGE_LINES]; /* which of its group each part is */
};

/* Makes the lists readable that the plan needs. False at damage. */
static bool expand(const struct string_groups *groups, const struct segment *segment,
		   const struct line_plan *plan, const struct plan_variable *variable)
{
	const struct string_group *group = &groups->groups.at[plan->groups[variable->part]];
	const struct block_variable *v = variable->facts->variable;

	if (!variable->facts->is_expanded)
		variable->facts->is_expanded =
			block_load_variable(group->block, segment, group->item, v);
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
		is_sound &= expand(&r->groups, scan->segment, plan, *variable);
	vec_each(value, &plan->values) {
		struct slice rest = { value->text, value->len };

		for (struct slice before; slice_cut(&rest, PLACEHOLDER, &before);)
			is_sound &= expand(&r->groups, scan->segment, plan,
					   &plan->variables.at[placeholder_index(rest.ptr - 1)]);
	}
	return is_sound ? 0 : segment_damaged(scan->snapshot->store, scan->segment, err);
}

/* Sets *out to NULL if there is none. A single message gets a plan only once it comes again. */
static int find_plan(struct pattern_reader *r, struct scan *scan, const uint32_t groups[LINE_PARTS],
		     const struct table_header *table, struct line_plan **out, struct error *err)
{
	const uint64_t key[] = { (uint64_t)groups[IN_HEADER] << 32 | groups[IN_MESSAGE],
				 (uintptr_t)table };
	struct slice bytes = { (const char *)key, sizeof(key) };
	uint32_t id = r->plans.len < MOST_PLANS ? intern(&r->plan_keys, bytes)
						: intern_find(&r->plan_keys, bytes);
	bool is_new = id == r->plans.len;

	*out = NULL;
	if (id == INTERN_NONE)
		return 0;
	if (is_new)
		vec_push(&r->plans, (struct line_plan){ { groups[0], groups[1] }, table });
	if (r->plans.at[id].state == PLAN_SEEN_ONCE &&
	    (!is_new || r->groups.groups.at[groups[IN_MESSAGE]].variable_count))
		TRY(make_plan(r, scan, &r->plans.at[id], err));
	if (r->plans.at[id].state == PLAN_MADE) {
		r->groups.groups.at[groups[IN_MESSAGE]].last_plan_plus_one = id + 1;
		*out = &r->plans.at[id];
	}
	return 0;
}

static inline uint32_t form_of(const struct planned_lines *l, uint32_t i,
			       const struct plan_variable *variable)
{
	const struct block_variable *v = variable->facts->variable;

	return v->form_count > 1 ? variable_form_at(l->groups[variable->part]->block, v,
						    l->members[variable->part][i])
				 : 0;
}

static void add_core(struct buf *out, const struct planned_lines *l, uint32_t i,
		     const struct plan_variable *variable)
{
	const struct string_group *group = l->groups[variable->part];
	const struct variable_facts *facts = variable->facts;
	char *start = buf_room(out, group->item->longest + TEXT_SLACK);
	char *end =
		spell_value(group->block, facts->variable, l->members[variable->part][i], start);
	size_t len = (size_t)(end - start);

	len -= MIN(len, facts->prefix.len + facts->suffix.len);
	memmove(start, start + facts->prefix.len, len);
	out->len += len;
}

static void add_as_text(struct pattern_reader *r, const struct line_plan *plan,
			const struct plan_value *value, const struct planned_lines *l, uint32_t i)
{
	struct line_field field = { r->wanted[value->wanted].name };
	struct slice rest = { value->text, value->len };
	struct slice literal;

	r->value.len = 0;
	while (slice_cut(&rest, PLACEHOLDER, &literal)) {
		buf_add(&r->value, literal);
		add_core(&r->value, l, i, &plan->variables.at[placeholder_index(rest.ptr - 1)]);
		rest = slice_from(rest, PLACEHOLDER_BYTES - 1);
	}
	buf_add(&r->value, literal);
	field.text = r->value.len ? buf_slice(&r->value) : S("");
	if (plan->table) {
		/* An empty cell is no field, and neither is one of a header that comes again. */
		if (!field.text.len || (value->only && slice_eq(field.text, field.name)))
			return;
		field.decimal_mark = table_header_decimal_mark(plan->table, field.text);
	}
	r->add(r->context, value->wanted, l->lines[i], &field);
}

/* For a value that is one decimal variable. */
static void add_numbers(struct pattern_reader *r, const struct line_plan *plan,
			const struct plan_value *value, const struct planned_lines *l)
{
	struct field_column *column = r->columns[value->wanted];
	const struct plan_variable *variable = value->only;
	const struct variable_facts *facts = variable->facts;
	const struct number_list list =
		l->groups[variable->part]->block->lists.at[facts->variable->list + 1];

	for (uint32_t i = 0; i < l->count; i++) {
		struct form_facts form = facts->forms[form_of(l, i, variable)];
		uint64_t digits = number_list_at(&list, l->members[variable->part][i]);

		if (form.places == NOT_PLAIN || digits > INT64_MAX)
			add_as_text(r, plan, value, l, i);
		else
			field_column_add_number(column, l->lines[i],
						(struct number){ form.is_negative ? -(int64_t)digits
										  : (int64_t)digits,
								 -form.places });
	}
}

/* `code_plus_one` remembers the column's code for this value, so that it is spelled only once. */
static inline void add_coded(struct pattern_reader *r, const struct line_plan *plan,
			     const struct plan_value *value, const struct planned_lines *l,
			     uint32_t i, uint32_t *code_plus_one)
{
	struct field_column *column = r->columns[value->wanted];
	size_t entries = column->codes.len;

	if (*code_plus_one) {
		field_column_add(column, l->lines[i], *code_plus_one - 1);
		return;
	}
	add_as_text(r, plan, value, l, i);
	if (column->codes.len > entries)
		*code_plus_one = *vec_last(&column->codes) + 1;
}

/* For a value that is one variable. False if that has too many values to remember their codes. */
static bool add_codes(struct pattern_reader *r, const struct line_plan *plan,
		      const struct plan_value *value, const struct planned_lines *l)
{
	const struct plan_variable *variable = value->only;
	struct variable_facts *facts = variable->facts;
	const struct block_variable *v = facts->variable;
	const struct number_list list =
		v->kind == VARIABLE_TEXT ? (struct number_list){ 0 }
					 : l->groups[variable->part]->block->lists.at[v->list + 1];

	if (facts->coded_for != r->columns[value->wanted]) {
		if (facts->coded_for || v->list_count > 2 ||
		    list.mask >= MOST_CODES / v->form_count)
			return false;
		facts->coded_for = r->columns[value->wanted];
		facts->codes_plus_one = xcalloc(v->form_count * (list.mask + 1), sizeof(uint32_t));
	}

	struct field_column *column = r->columns[value->wanted];
	const uint16_t *members = l->members[variable->part];
	uint32_t *codes = facts->codes_plus_one;

	vec_reserve(&column->lines, l->count);
	vec_reserve(&column->codes, l->count);
	for (uint32_t i = 0; i < l->count; i++) {
		uint64_t above = list.mask ? number_list_at(&list, members[i]) - list.base : 0;
		uint32_t *code = &codes[form_of(l, i, variable) * (list.mask + 1) + above];

		if (!*code) {
			add_coded(r, plan, value, l, i, code);
			continue;
		}
		/* It is the line's only value, so there is no repeat to look for. */
		column->lines.at[column->lines.len++] = l->lines[i];
		column->codes.at[column->codes.len++] = *code - 1;
	}
	return true;
}

static void add_values(struct pattern_reader *r, const struct line_plan *plan,
		       struct plan_value *value, const struct planned_lines *l)
{
	bool as_numbers = r->wanted[value->wanted].as_numbers;
	bool is_constant = !as_numbers && !memchr(value->text, PLACEHOLDER, value->len);

	if (value->only && as_numbers && value->only->facts->variable->kind == VARIABLE_DECIMAL &&
	    !(plan->table && plan->table->decimal_mark == ',')) {
		add_numbers(r, plan, value, l);
	} else if (!value->only || as_numbers || !add_codes(r, plan, value, l)) {
		for (uint32_t i = 0; i < l->count; i++)
			if (is_constant)
				add_coded(r, plan, value, l, i, &value->code_plus_one);
			else
				add_as_text(r, plan, value, l, i);
	}
}

/* The strings of a page's lines, and those lines that are still to be read. */
struct page_strings {
	const uint32_t *strings[LINE_PARTS];
	uint32_t firsts[LINE_PARTS]; /* what each of those counts from */
	const struct lineset *set;
	uint32_t line, end;
};

/* Sets *out to the plan of the next line, or to NULL. */
static int plan_next(struct pattern_reader *r, struct scan *scan, const struct table_header *table,
		     const struct page_strings *page, struct line_plan **out, struct error *err)
{
	uint32_t groups[LINE_PARTS];

	for (unsigned part = 0; part < LINE_PARTS; part++) {
		uint32_t string = page->firsts[part] + page->strings[part][page->line % PAGE_LINES];
		int group = string_group_of(&r->groups, scan, string, err);

		TRY(group);
		groups[part] = (uint32_t)group;
	}

	uint32_t last = r->groups.groups.at[groups[IN_MESSAGE]].last_plan_plus_one;

	*out = last ? &r->plans.at[last - 1] : NULL;
	if (*out && (*out)->groups[IN_HEADER] == groups[IN_HEADER] && (*out)->table == table)
		return 0;
	return find_plan(r, scan, groups, table, out, err);
}

static bool is_harmless(const struct line_plan *plan, const struct planned_lines *l, uint32_t i)
{
	vec_each(variable, &plan->doubtful)
		if ((*variable)->facts->forms[form_of(l, i, *variable)].risk > (*variable)->allowed)
			return false;
	return true;
}

/* Takes lines for as long as the plan holds. A column's entries must stay in the order of lines. */
static void take_planned(const struct pattern_reader *r, const struct line_plan *plan,
			 struct page_strings *page, struct planned_lines *l)
{
	const struct string_group *header = &r->groups.groups.at[plan->groups[IN_HEADER]];
	const struct string_group *message = &r->groups.groups.at[plan->groups[IN_MESSAGE]];
	uint32_t most = plan->repeats_a_field ? 1 : PAGE_LINES;
	uint32_t line = page->line;
	uint32_t count = 0;

	l->groups[IN_HEADER] = header;
	l->groups[IN_MESSAGE] = message;
	for (; line < page->end && count < most; line++) {
		uint32_t in_header = page->strings[IN_HEADER][line % PAGE_LINES] - header->first;
		uint32_t in_message = page->strings[IN_MESSAGE][line % PAGE_LINES] +
				      page->firsts[IN_MESSAGE] - message->first;

		if (!lineset_has(page->set, line))
			continue;
		if (in_header >= header->count || in_message >= message->count)
			break;
		l->lines[count] = (uint16_t)line;
		l->members[IN_HEADER][count] = (uint16_t)in_header;
		l->members[IN_MESSAGE][count] = (uint16_t)in_message;
		if (plan->doubtful.len && !is_harmless(plan, l, count))
			break;
		count++;
	}
	l->count = count;
	page->line = lineset_next(page->set, line);
}

int pattern_reader_read(struct pattern_reader *r, struct scan *scan, const struct lineset *set,
			const struct table_header *table, struct range *lines, struct error *err)
{
	struct page_strings page = { .firsts = { 0, scan->segment->headers }, set, lines->start };
	struct planned_lines planned;
	struct line_plan *plan;

	/* Blanks and widths are not known of a placeholder. */
	if (table && (!table->delimiter || table->delimiter == ' '))
		return 0;
	for (; page.line < lines->end; lines->start = page.line) {
		if (page.line >= page.end) {
			uint32_t index = page.line / PAGE_LINES;

			page.end = MIN(lines->end, (index + 1) * PAGE_LINES);
			TRY(scan_page(scan, COLUMN_HEADER, index, &page.strings[IN_HEADER], err));
			TRY(scan_page(scan, COLUMN_MESSAGE, index, &page.strings[IN_MESSAGE], err));
		}
		TRY(plan_next(r, scan, table, &page, &plan, err));
		if (!plan)
			break;
		take_planned(r, plan, &page, &planned);
		if (!planned.count)
			break;
		vec_each(value, &plan->values)
			if (r->columns[value->wanted])
				add_values(r, plan, value, &planned);
	}
	return 0;
}
