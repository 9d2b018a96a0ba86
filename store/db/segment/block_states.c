#include "db/segment/block_states.h"

#include "db/segment/spell.h"
#include "db/snapshot/descriptor.h"

void block_runner_release(struct block_runner *r)
{
	vec_release(&r->hosts);
	vec_release(&r->after_host);
	vec_release(&r->after_form);
	vec_release(&r->members);
	buf_release(&r->value);
}

void block_runner_forget_hosts(struct block_runner *r)
{
	r->after_host.len = 0;
}

static automaton_state read_any_host(struct block_runner *r, automaton_state from)
{
	enum { MOST_KNOWN = 16 }; /* as each costs a pass over the hosts */

	vec_each(known, &r->after_host)
		if (known->from == from)
			return known->to;
	if (!r->hosts.len || r->after_host.len == MOST_KNOWN)
		return STATE_UNSURE;

	automaton_state to = automaton_read(r->automaton, from, r->hosts.at[0]);

	vec_each(host, &r->hosts)
		to = automaton_either(r->automaton, to, automaton_read(r->automaton, from, *host));
	vec_push(&r->after_host, (struct known_step){ from, to });
	return to;
}

static automaton_state read_any_fraction(struct automaton *a, automaton_state state)
{
	state = automaton_read_any(a, state, ANY_DIGIT, 1);
	state = automaton_read_any(a, state, ANY_DIGIT_OR_NONE, 8);
	return automaton_either(a, state, automaton_read(a, state, S("Z")));
}

static automaton_state read_header_text(struct block_runner *r, automaton_state state,
					struct slice text)
{
	const char *start = text.ptr;

	for (const char *at = start; at < slice_end(text) && !state_is_final(state); at++) {
		if (*at != HOLE_HOST && *at != HOLE_FRACTION)
			continue;
		state = automaton_read(r->automaton, state, slice_between(start, at));
		start = at + 1;
		if (!state_is_final(state))
			state = *at == HOLE_HOST ? read_any_host(r, state)
						 : read_any_fraction(r->automaton, state);
	}
	return automaton_read(r->automaton, state, slice_between(start, slice_end(text)));
}

static inline automaton_state read_text(struct block_runner *r, automaton_state state,
					struct slice text)
{
	return r->reads_headers ? read_header_text(r, state, text)
				: automaton_read(r->automaton, state, text);
}

/* One variable of one pattern. */
struct variable_run {
	struct block_runner *runner;
	const struct packed_block *block;
	const struct block_item *item;
	const struct block_variable *variable;
	struct slice after; /* the pattern's text up to the next variable */
};

/* Stands for every value of the form. */
static automaton_state read_form(const struct variable_run *run, automaton_state state,
				 uint32_t index)
{
	const struct packed_block *block = run->block;
	const struct block_variable *v = run->variable;

	if (v->kind == VARIABLE_TEXT)
		return read_text(run->runner, state, block_line(block, v->line + index));

	struct automaton *a = run->runner->automaton;
	struct value_form form = block->forms.at[v->form + index];
	enum wildcard digit = v->kind == VARIABLE_HEX         ? ANY_LOWER_HEX
			      : v->kind == VARIABLE_UPPER_HEX ? ANY_UPPER_HEX
							      : ANY_DIGIT;
	uint32_t extra = most_extra_digits(block, v, form);

	for (const struct form_stretch *s = block->stretches.at + form.stretch;; s++) {
		state = read_text(run->runner, state,
				  (struct slice){ block->text.at + s->start, s->len });
		if (!s->digits)
			return state;
		state = automaton_read_any(a, state, digit, s->digits);
		state = automaton_read_any(a, state, ANY_DIGIT_OR_NONE, extra);
		extra = v->kind == VARIABLE_ADDRESS ? extra : 0;
	}
}

/* Where a form and the text after it lead. The last answer for each form is kept. */
static inline struct known_step step_over_form(const struct variable_run *run, automaton_state from,
					       uint32_t index)
{
	struct known_step *known = &run->runner->after_form.at[index];

	if (known->from != from) {
		known->from = from;
		known->to = read_text(run->runner, read_form(run, from, index), run->after);
		known->needs_digits =
			run->variable->kind != VARIABLE_TEXT &&
			automaton_has_new_doubt(run->runner->automaton, from, known->to);
	}
	return *known;
}

/* The state to which every value leads, or 0. */
static automaton_state step_together(const struct variable_run *run, automaton_state from)
{
	automaton_state to = 0;

	if (run->variable->form_count > run->runner->members.len)
		return 0;
	for (uint32_t i = 0; i < run->variable->form_count; i++) {
		struct known_step step = step_over_form(run, from, i);

		if (step.needs_digits || (i && step.to != to))
			return 0;
		to = step.to;
	}
	return to;
}

static automaton_state step_over_value(const struct variable_run *run, automaton_state from,
				       uint32_t member)
{
	char *start = buf_room(&run->runner->value, run->item->longest + TEXT_SLACK);
	char *end = spell_value(run->block, run->variable, member, start);

	return read_text(run->runner, read_text(run->runner, from, slice_between(start, end)),
			 run->after);
}

/*
 * Advances each member from the `common` state, or if that is 0 from its own. Gives the state that
 * all which are not final have then, or 0.
 */
static automaton_state step_apart(const struct variable_run *run, automaton_state common,
				  automaton_state *states)
{
	uint32_t *members = run->runner->members.at;
	automaton_state in_all = UINT32_MAX;
	automaton_state in_any = 0;
	size_t left = 0;

	for (size_t i = 0, count = run->runner->members.len; i < count; i++) {
		uint32_t m = members[i];
		automaton_state from = common ? common : states[m];
		struct known_step step =
			step_over_form(run, from, variable_form_at(run->block, run->variable, m));
		automaton_state to = step.needs_digits ? step_over_value(run, from, m) : step.to;
		automaton_state goes_on = state_is_final(to) ? 0 : UINT32_MAX;

		states[m] = to;
		members[left] = m;
		left += goes_on & 1;
		in_all &= to | ~goes_on;
		in_any |= to & goes_on;
	}
	run->runner->members.len = left;
	return in_all == in_any ? in_any : 0;
}

/* The pattern's text before a variable, or after the last one. */
static struct slice text_before(const struct packed_block *block, const struct block_item *item,
				uint32_t variable)
{
	if (variable == item[1].variable)
		return slice_between(block->text.at + item->after,
				     slice_end(block_line(block, item->line)));
	return (struct slice){ block->text.at + block->variables.at[variable].before,
			       block->variables.at[variable].before_len };
}

static bool run_pattern(const struct packed_block *block, const struct block_item *item,
			struct block_runner *r, automaton_state *states)
{
	automaton_state common = read_text(r, r->start, text_before(block, item, item->variable));

	for (uint32_t i = item->variable; i < item[1].variable && r->members.len; i++) {
		struct variable_run run = { r, block, item, &block->variables.at[i],
					    text_before(block, item, i + 1) };

		if (common && state_is_final(common))
			break;
		vec_reserve(&r->after_form, run.variable->form_count);
		memset(r->after_form.at, 0, run.variable->form_count * sizeof(*r->after_form.at));

		automaton_state next = common ? step_together(&run, common) : 0;

		if (!next && !block_load_variable(block, r->segment, item, run.variable))
			return false;
		common = next ? next : step_apart(&run, common, states);
	}
	for (size_t i = 0; common && i < r->members.len; i++)
		states[r->members.at[i]] = common;
	return true;
}

bool block_run(const struct packed_block *block, struct block_runner *r, automaton_state *states)
{
	for (const struct block_item *item = block->items.at; item < vec_last(&block->items);
	     item++) {
		automaton_state *own = states + item->first;
		uint32_t count = item_strings(item);
		size_t wanted = 0;

		r->members.len = 0;
		vec_reserve(&r->members, count);
		for (uint32_t m = 0; m < count; m++) {
			r->members.at[wanted] = m;
			wanted += own[m] != 0;
		}
		r->members.len = wanted;
		if (!item->longest)
			vec_each(m, &r->members)
				own[*m] =
					read_text(r, r->start, block_line(block, item->line + *m));
		else if (wanted && !run_pattern(block, item, r, own))
			return false;
	}
	return true;
}
