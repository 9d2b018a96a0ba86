#include "fields/line_plan.h"

enum { MOST_VARIABLES = PLACEHOLDER_LETTERS * PLACEHOLDER_LETTERS };

void line_plan_release(struct line_plan *plan)
{
	for (size_t i = 0; i < FIELDS_AT_ONCE; i++) {
		vec_each(value, &plan->values[i])
			free(value->text);
		vec_release(&plan->values[i]);
	}
	vec_release(&plan->doubtful);
	vec_release(&plan->variables);
}

struct planning {
	struct line_plan *plan;
	const struct wanted_field *wanted;
	size_t count;
	const struct string_group *group; /* that is being added to the line */
	struct buf line, value;
	bool knows_header; /* of a table, if it comes again among the rows */
	bool has_failed;
};

static void planning_release(struct planning *p)
{
	buf_release(&p->line);
	buf_release(&p->value);
}

static void add_placeholder(struct planning *p, struct variable_facts *facts, unsigned part)
{
	size_t index = p->plan->variables.len;

	/* After a backslash, the value's first letter would be an escape. */
	p->has_failed |= index >= MOST_VARIABLES || slice_ends(buf_slice(&p->line), S("\\"));
	buf_addc(&p->line, PLACEHOLDER);
	buf_addc(&p->line, (char)('a' + index / PLACEHOLDER_LETTERS % PLACEHOLDER_LETTERS));
	buf_addc(&p->line, (char)('a' + index % PLACEHOLDER_LETTERS));
	vec_push(&p->plan->variables,
		 (struct plan_variable){ facts, part, RISK_WORD, p->group->block, p->group->item,
					 p->group->first });
}

/* A header's hole is a variable without facts. */
static void add_literal(struct planning *p, struct slice text, unsigned part)
{
	for (size_t i = 0; i < text.len; i++) {
		char c = text.ptr[i];

		p->has_failed |= c == PLACEHOLDER;
		if (part == IN_HEADER && (c == HOLE_HOST || c == HOLE_FRACTION))
			add_placeholder(p, NULL, part);
		else
			buf_addc(&p->line, c);
	}
}

static void add_group(struct planning *p, const struct string_group *group, unsigned part)
{
	p->group = group;
	for (uint32_t i = 0; i < group->variable_count; i++) {
		struct variable_facts *facts = &group->variables[i];

		add_literal(p, text_before(group, i), part);
		buf_add(&p->line, facts->prefix);
		add_placeholder(p, facts, part);
		buf_add(&p->line, facts->suffix);
	}
	add_literal(p, group->after, part);
}

/* The variable whose placeholder is all of the text, or NULL. */
static struct plan_variable *variable_that_is(const struct line_plan *plan, struct slice text)
{
	if (text.len != PLACEHOLDER_BYTES || *text.ptr != PLACEHOLDER)
		return NULL;
	return &plan->variables.at[placeholder_index(text.ptr)];
}

/*
 * Whether the value's placeholders can be filled in. A table of fixed widths may cut through one.
 */
static bool can_spell(const struct line_plan *plan, struct slice value, bool with_holes)
{
	for (struct slice before; slice_cut(&value, PLACEHOLDER, &before);) {
		if (value.len < PLACEHOLDER_BYTES - 1 ||
		    placeholder_index(value.ptr - 1) >= plan->variables.len)
			return false;

		const struct variable_facts *facts =
			plan->variables.at[placeholder_index(value.ptr - 1)].facts;

		if (!with_holes && (!facts || facts->has_holes))
			return false;
	}
	return true;
}

static void note_field(void *context, const struct line_field *field)
{
	struct planning *p = context;
	struct slice value = field_value(field, &p->value);

	p->has_failed |= slice_has(field->name, PLACEHOLDER) || !can_spell(p->plan, value, true);
	if (p->has_failed)
		return;

	struct plan_variable *whole = variable_that_is(p->plan, value);

	if (whole && whole->facts && whole->facts->is_quoted)
		whole->allowed = field_is_message(field->name) ? RISK_PROSE : RISK_MARKUP;
	if (whole && whole->facts && p->plan->table) {
		/*
		 * An empty cell is no field, and a row whose cells are their names is the header
		 * again.
		 */
		variable_distrust(whole->block, whole->facts, S(""));
		variable_distrust(whole->block, whole->facts, field->name);
		p->knows_header = true;
	}
	for (size_t i = 0; i < p->count; i++) {
		bool wants_names = !p->wanted[i].name.len;
		struct slice text = wants_names ? field->name : value;

		if (!wants_names && !slice_eq(field->name, p->wanted[i].name))
			continue;
		p->has_failed |= !can_spell(p->plan, text, false);
		vec_push(&p->plan->values[i], (struct plan_value){ slice_dup(text), text.len,
								   wants_names ? NULL : whole });
	}
}

void line_plan_make(struct line_plan *plan, struct string_groups *groups,
		    struct field_parser *parser, const struct wanted_field *wanted, size_t count)
{
	AUTO(planning_release) struct planning p = { plan, wanted, count };

	for (unsigned part = 0; part < LINE_PARTS; part++)
		add_group(&p, &groups->groups.at[plan->groups[part]], part);
	p.has_failed |= plan->variables.len && fields_depend_on_words(buf_slice(&p.line));
	p.has_failed |= plan->table && slice_starts(buf_slice(&p.line), S("#")); /* #3,a is a row */
	parser->skips_program = true;
	parser->may_have_program = false;
	if (!p.has_failed) /* which only a regex can */
		(void)fields_each(parser, &(struct field_layout){ plan->table }, buf_slice(&p.line),
				  note_field, &p, NULL);
	p.has_failed |= plan->table && plan->variables.len && !p.knows_header;
	parser->skips_program = false;
	plan->may_have_program = parser->may_have_program;
	plan->state = p.has_failed ? PLAN_IMPOSSIBLE : PLAN_MADE;
	vec_each(variable, &plan->variables)
		if (variable->facts && variable->facts->worst > variable->allowed)
			vec_push(&plan->doubtful, variable);
}
