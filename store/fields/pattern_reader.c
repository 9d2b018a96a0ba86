#include "fields/pattern_reader.h"

#include "base/vectorised.h"
#include "fields/planned_values.h"

enum { MOST_PLANS = 16384 };

void pattern_reader_release(struct pattern_reader *r)
{
	vec_each(plan, &r->plans)
		line_plan_release(plan);
	vec_release(&r->plans);
	intern_release(&r->plan_keys);
	string_groups_release(&r->groups);
	buf_release(&r->value);
}

/* Makes the variable's lists readable. False at damage. */
static bool load(const struct plan_variable *variable, const struct segment *segment)
{
	return block_load_variable(variable->block, segment, variable->item,
				   variable->facts->variable);
}

static int make_plan(struct pattern_reader *r, struct scan *scan, struct line_plan *plan,
		     struct error *err)
{
	bool is_sound = true;

	line_plan_make(plan, &r->groups, r->parser, r->wanted, r->count);
	if (plan->state != PLAN_MADE)
		return 0;
	vec_each(variable, &plan->doubtful)
		is_sound &= load(*variable, scan->segment);
	for (size_t i = 0; i < r->count; i++) {
		vec_each(value, &plan->values[i]) {
			struct slice rest = { value->text, value->len };

			for (struct slice before; slice_cut(&rest, PLACEHOLDER, &before);)
				is_sound &=
					load(&plan->variables.at[placeholder_index(rest.ptr - 1)],
					     scan->segment);
		}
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

/* Sets *out to the plan of the page's i-th line, or to NULL. */
static int plan_of(struct pattern_reader *r, struct scan *scan, const struct table_header *table,
		   const struct page_lines *page, uint32_t i, struct line_plan **out,
		   struct error *err)
{
	uint32_t groups[LINE_PARTS];

	for (unsigned part = 0; part < LINE_PARTS; part++) {
		int group = string_group_of(&r->groups, scan, page->strings[part][i], err);

		TRY(group);
		groups[part] = (uint32_t)group;
	}

	uint32_t last = r->groups.groups.at[groups[IN_MESSAGE]].last_plan_plus_one;

	*out = last ? &r->plans.at[last - 1] : NULL;
	if (*out && (*out)->groups[IN_HEADER] == groups[IN_HEADER] && (*out)->table == table)
		return 0;
	return find_plan(r, scan, groups, table, out, err);
}

/* The page's lines from the first on, for as long as its plan holds. */
static struct planned_lines take_planned(const struct pattern_reader *r, struct line_plan *plan,
					 const struct page_lines *page, uint32_t first)
{
	const struct string_group header = r->groups.groups.at[plan->groups[IN_HEADER]];
	const struct string_group message = r->groups.groups.at[plan->groups[IN_MESSAGE]];
	struct planned_lines l = { plan,
				   page->lines + first,
				   { page->strings[IN_HEADER] + first,
				     page->strings[IN_MESSAGE] + first } };
	uint32_t count = 0;

	while (count < page->count - first &&
	       l.strings[IN_HEADER][count] - header.first < header.count &&
	       l.strings[IN_MESSAGE][count] - message.first < message.count &&
	       (!plan->doubtful.len || planned_is_harmless(&l, count)))
		count++;
	l.count = count;
	return l;
}

/* A column's entries must be in the order of lines, so several values are added line by line. */
static int add_field(struct pattern_reader *r, size_t wanted, const struct planned_lines *l,
		     struct error *err)
{
	const struct value_sink sink = { r->columns[wanted], r->wanted[wanted], wanted, r->add,
					 r->context,         &r->value };
	bool lacks_program = l->plan->may_have_program && field_may_be_program(sink.field.name);

	if (l->plan->values[wanted].len == 1 && !lacks_program) {
		planned_add_all(l, l->plan->values[wanted].at, &sink);
		return 0;
	}
	for (uint32_t i = 0; i < l->count && (l->plan->values[wanted].len || lacks_program); i++) {
		vec_each(value, &l->plan->values[wanted])
			if (value->code_plus_one)
				field_column_add(sink.column, l->lines[i],
						 value->code_plus_one - 1);
			else
				planned_add_one(l, i, value, &sink);
		if (lacks_program)
			TRY(r->parse_program(r->context, wanted, l->lines[i], err));
	}
	return 0;
}

static int read_page(struct pattern_reader *r, struct scan *scan, const struct table_header *table,
		     const struct page_lines *page, struct error *err)
{
	for (uint32_t i = 0; i < page->count;) {
		struct line_plan *plan;

		TRY(plan_of(r, scan, table, page, i, &plan, err));

		struct planned_lines planned =
			plan ? take_planned(r, plan, page, i) : (struct planned_lines){ 0 };

		if (!planned.count)
			TRY(r->parse(r->context, page->lines[i++], err));
		for (size_t wanted = 0; planned.count && wanted < r->count; wanted++)
			if (r->columns[wanted])
				TRY(add_field(r, wanted, &planned, err));
		i += planned.count;
	}
	return 0;
}

/* The first line from this one on that the set lacks, or the limit. */
static uint32_t run_end(const struct lineset *set, uint32_t line, uint32_t limit)
{
	while (line < limit) {
		uint64_t lacking = ~set->words[line / 64] >> line % 64;

		if (lacking)
			return MIN(line + (uint32_t)__builtin_ctzll(lacking), limit);
		line += 64 - line % 64;
	}
	return limit;
}

/* For lines within one page, of which the set has the first. */
VECTORISED static int list_lines(struct scan *scan, const struct lineset *set, struct range lines,
				 struct page_lines *restrict page, struct error *err)
{
	const uint32_t *headers;
	const uint32_t *messages;

	TRY(scan_page(scan, COLUMN_HEADER, lines.start / PAGE_LINES, &headers, err));
	TRY(scan_page(scan, COLUMN_MESSAGE, lines.start / PAGE_LINES, &messages, err));

	const uint32_t first_message = scan->segment->headers;
	size_t count = 0;

	for (uint32_t line = lines.start; line < lines.end; line = lineset_next(set, line)) {
		size_t run = run_end(set, line, lines.end) - line;

		for (size_t i = 0, at = line % PAGE_LINES; i < run; i++) {
			page->lines[count + i] = (uint16_t)(line + i);
			page->strings[IN_HEADER][count + i] = headers[at + i];
			page->strings[IN_MESSAGE][count + i] = messages[at + i] + first_message;
		}
		count += run;
		line += (uint32_t)run;
	}
	page->count = (uint32_t)count;
	return 0;
}

int pattern_reader_read(struct pattern_reader *r, struct scan *scan, const struct lineset *set,
			const struct table_header *table, struct range lines, struct error *err)
{
	for (uint32_t line = lineset_next(set, lines.start), end; line < lines.end;
	     line = lineset_next(set, end)) {
		end = MIN(lines.end, (line / PAGE_LINES + 1) * PAGE_LINES);
		TRY(list_lines(scan, set, (struct range){ line, end }, &r->page, err));
		TRY(read_page(r, scan, table, &r->page, err));
	}
	return 0;
}
