#include "query/line_judge.h"

#include "base/cancel.h"
#include "db/segment/block_states.h"
#include "db/segment/host_index.h"

struct line_judge {
	struct block_runner runner;
	VEC(automaton_state) states;      /* after each string; 0 for one that is not needed */
	uint16_t messages[SEGMENT_LINES]; /* of the lines that are still open */
	struct lineset open, unsure;
};

struct line_judge *line_judge_new(const struct positions *positions)
{
	struct line_judge *j = xmalloc(sizeof(*j));

	j->runner = (struct block_runner){ positions ? automaton_new(positions) : NULL };
	memset(&j->states, 0, sizeof(j->states));
	return j;
}

void line_judge_free(struct line_judge *j)
{
	automaton_free(j->runner.automaton);
	block_runner_release(&j->runner);
	vec_release(&j->states);
	free(j);
}

/* Lists none if testing the lines would be quicker than reading their names. */
static int list_hosts(struct block_runner *r, struct scan *scan, uint32_t lines, struct error *err)
{
	enum { HOSTS_A_LINE = 4, FEW_HOSTS = 256 };
	struct wire runs;

	r->hosts.len = 0;
	block_runner_forget_hosts(r);
	TRY(scan_hosts(scan, &runs, err));
	for (struct range run = { 0 }; get_run(&runs, &run, scan->snapshot->host_count);) {
		if (r->hosts.len + (run.end - run.start) >
		    FEW_HOSTS + (size_t)lines * HOSTS_A_LINE) {
			r->hosts.len = 0;
			return 0;
		}
		for (uint32_t id = run.start; id < run.end; id++)
			vec_push(&r->hosts, intern_text(&scan->snapshot->hosts->names, id));
	}
	return runs.bad ? segment_damaged(scan->snapshot->store, scan->segment, err) : 0;
}

/* The first of the strings that a column numbers. */
static automaton_state *states_of(struct line_judge *j, const struct scan *scan, enum column column)
{
	return j->states.at + (column == COLUMN_MESSAGE ? scan->segment->headers : 0);
}

/* Marks the headers or messages of the open lines as needed. */
static int mark_strings(struct line_judge *j, struct scan *scan, enum column column,
			struct error *err)
{
	automaton_state *states = states_of(j, scan, column);

	for (uint64_t pages = lineset_pages(&j->open); pages; pages &= pages - 1) {
		uint32_t page = (uint32_t)__builtin_ctzll(pages);
		const uint32_t *values;

		TRY(scan_part(scan, column, page, lineset_in_page(&j->open, page), &values, err));
		page_each(line, &j->open, page) {
			states[values[line % PAGE_LINES]] = STATE_UNSURE;
			j->messages[line] = (uint16_t)values[line % PAGE_LINES];
		}
	}
	return 0;
}

static bool any_needed(const automaton_state *states, uint32_t count)
{
	return count && (states[0] || memcmp(states, states + 1, (count - 1) * sizeof(*states)));
}

/* Finds the state after each header or message of the open lines. */
static int read_strings(struct line_judge *j, struct scan *scan, enum column column,
			automaton_state start, struct error *err)
{
	j->runner.start = start;
	j->runner.reads_headers = column == COLUMN_HEADER;
	memset(j->states.at, 0, j->states.len * sizeof(*j->states.at));
	TRY(mark_strings(j, scan, column, err));
	TRY(scan_block_list(scan, err));
	for (uint32_t i = 0; i + 1 < scan->block_starts.len; i++) {
		const uint32_t *first = &scan->block_starts.at[i];
		const struct packed_block *block;

		if (!any_needed(j->states.at + first[0], first[1] - first[0]))
			continue;
		TRY(cancel_check(err));
		TRY(scan_packed_block(scan, i, &block, err));
		if (!block_run(block, &j->runner, j->states.at + first[0]))
			return segment_damaged(scan->snapshot->store, scan->segment, err);
	}
	return 0;
}

/* Takes the lines whose headers match, or may, out of the open ones. */
static int close_by_headers(struct line_judge *j, struct scan *scan, struct error *err)
{
	for (uint64_t pages = lineset_pages(&j->open); pages; pages &= pages - 1) {
		uint32_t page = (uint32_t)__builtin_ctzll(pages);
		const uint32_t *headers;

		TRY(scan_part(scan, COLUMN_HEADER, page, lineset_in_page(&j->open, page), &headers,
			      err));
		page_each(line, &j->open, page) {
			enum match_verdict verdict = automaton_verdict(
				j->runner.automaton, j->states.at[headers[line % PAGE_LINES]]);

			if (verdict != VERDICT_NO)
				lineset_remove(&j->open, (uint32_t)line);
			if (verdict == VERDICT_MAYBE)
				lineset_add(&j->unsure, (uint32_t)line);
		}
	}
	return 0;
}

/* Leaves *after at a state that covers the headers of all lines that stay open, or at 0. */
static int judge_headers(struct line_judge *j, struct scan *scan, automaton_state *after,
			 struct error *err)
{
	struct automaton *a = j->runner.automaton;
	automaton_state last = 0;
	bool closes_some = false;

	TRY(list_hosts(&j->runner, scan, lineset_count(&j->open), err));
	TRY(read_strings(j, scan, COLUMN_HEADER, automaton_start(a), err));
	*after = 0;
	for (uint32_t i = 0; i < scan->segment->headers; i++) {
		if (!j->states.at[i] || j->states.at[i] == last)
			continue;
		last = j->states.at[i];
		if (automaton_verdict(a, last) != VERDICT_NO)
			closes_some = true;
		else
			*after = *after ? automaton_either(a, *after, last) : last;
	}
	return closes_some ? close_by_headers(j, scan, err) : 0;
}

/* Takes the open lines that do not match out of the set. */
static int judge_messages(struct line_judge *j, struct scan *scan, automaton_state start,
			  struct lineset *set, struct error *err)
{
	const automaton_state *states = states_of(j, scan, COLUMN_MESSAGE);
	struct {
		automaton_state state;
		enum match_verdict verdict;
	} known[61] = { 0 }; /* a prime, as states are multiples of a power of two */

	TRY(read_strings(j, scan, COLUMN_MESSAGE, start, err));
	for (uint32_t w = 0; w < j->open.size; w++) {
		uint64_t refused = 0;
		uint64_t unsure = 0;

		for (uint64_t bits = j->open.words[w]; bits; bits &= bits - 1) {
			unsigned bit = (unsigned)__builtin_ctzll(bits);
			automaton_state state = states[j->messages[w * 64 + bit]];
			size_t slot = state % COUNT_OF(known);

			if (known[slot].state != state) {
				known[slot].state = state;
				known[slot].verdict = automaton_finish(j->runner.automaton, state);
			}
			refused |= (uint64_t)(known[slot].verdict == VERDICT_NO) << bit;
			unsure |= (uint64_t)(known[slot].verdict == VERDICT_MAYBE) << bit;
		}
		set->words[w] &= ~refused;
		j->unsure.words[w] |= unsure;
	}
	return 0;
}

int line_judge_keep(struct line_judge *j, line_test *test, void *context, struct scan *scan,
		    struct lineset *set, struct error *err)
{
	automaton_state after_headers;

	if (!j->runner.automaton)
		return keep_lines(test, context, scan, set, err);
	j->runner.segment = scan->segment;
	j->states.len = 0;
	vec_reserve(&j->states, scan->segment->headers + scan->segment->messages);
	j->states.len = scan->segment->headers + scan->segment->messages;
	lineset_copy(&j->open, set);
	lineset_none(&j->unsure, scan->segment);
	TRY(judge_headers(j, scan, &after_headers, err));
	if (after_headers)
		TRY(judge_messages(j, scan, after_headers, set, err));
	lineset_remove_all(set, &j->unsure);
	TRY(keep_lines(test, context, scan, &j->unsure, err));
	for (uint32_t w = 0; w < set->size; w++)
		set->words[w] |= j->unsure.words[w];
	return lineset_pages(set) != 0;
}
