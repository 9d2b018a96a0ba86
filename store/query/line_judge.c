#include "query/line_judge.h"

#include "base/cancel.h"
#include "db/segment/block_states.h"
#include "db/segment/each_block.h"
#include "db/segment/host_index.h"

struct line_judge {
	/* Each has its own automaton. Only the first reads headers. */
	struct block_runner runners[PARALLEL_THREADS];
	VEC(automaton_state) states;      /* after each string; 0 for one that is not needed */
	VEC(uint32_t) blocks;             /* that have a needed one */
	uint16_t messages[SEGMENT_LINES]; /* of the lines that are still open */
	struct lineset open, unsure;
};

struct line_judge *line_judge_new(const struct positions *positions)
{
	struct line_judge *j = xmalloc(sizeof(*j));

	memset(j, 0, offsetof(struct line_judge, messages));
	for (int i = 0; positions && i < PARALLEL_THREADS; i++)
		j->runners[i].automaton = automaton_new(positions);
	return j;
}

void line_judge_free(struct line_judge *j)
{
	for (int i = 0; i < PARALLEL_THREADS; i++) {
		automaton_free(j->runners[i].automaton);
		block_runner_release(&j->runners[i]);
	}
	vec_release(&j->states);
	vec_release(&j->blocks);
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

/* Marks the headers or messages of the open lines, and lists their blocks. */
static int find_needed(struct line_judge *j, struct scan *scan, enum column column,
		       struct error *err)
{
	memset(j->states.at, 0, j->states.len * sizeof(*j->states.at));
	TRY(mark_strings(j, scan, column, err));
	TRY(scan_block_list(scan, err));
	j->blocks.len = 0;
	for (uint32_t i = 0; i + 1 < scan->block_starts.len; i++) {
		const uint32_t *first = &scan->block_starts.at[i];

		if (any_needed(j->states.at + first[0], first[1] - first[0]))
			vec_push(&j->blocks, i);
	}
	return 0;
}

/* Finds the state after each header of the open lines. */
static int read_headers(struct line_judge *j, struct scan *scan, struct error *err)
{
	struct block_runner *r = j->runners;

	r->segment = scan->segment;
	r->start = automaton_start(r->automaton);
	r->reads_headers = true;
	TRY(list_hosts(r, scan, lineset_count(&j->open), err));
	TRY(find_needed(j, scan, COLUMN_HEADER, err));
	vec_each(index, &j->blocks) {
		const struct packed_block *block;

		TRY(cancel_check(err));
		TRY(scan_packed_block(scan, *index, &block, err));
		if (!block_run(block, r, j->states.at + block->first))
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
				j->runners->automaton, j->states.at[headers[line % PAGE_LINES]]);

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
	struct automaton *a = j->runners->automaton;
	automaton_state last = 0;
	bool closes_some = false;

	TRY(read_headers(j, scan, err));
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

/* Leaves each needed message at STATE_MATCHED, at STATE_UNSURE, or at 0 if it does not match. */
static bool judge_block(void *judge, unsigned member, const struct packed_block *block)
{
	static const automaton_state final_states[] = {
		[VERDICT_MAYBE] = STATE_UNSURE, [VERDICT_YES] = STATE_MATCHED
	};
	struct line_judge *j = judge;
	struct block_runner *r = &j->runners[member];
	automaton_state *states = j->states.at + block->first;
	/* A prime, as states are multiples of a power of two. */
	struct known_step known[61] = { 0 };

	if (!block_run(block, r, states))
		return false;
	for (uint32_t i = 0, count = block->count; i < count; i++) {
		struct known_step *step = &known[states[i] % COUNT_OF(known)];

		if (step->from != states[i]) {
			step->from = states[i];
			step->to =
				step->from
					? final_states[automaton_finish(r->automaton, step->from)]
					: 0;
		}
		states[i] = step->to;
	}
	return true;
}

/* Takes the open lines that do not match out of the set. */
static int judge_messages(struct line_judge *j, struct scan *scan, automaton_state start,
			  struct lineset *set, struct error *err)
{
	const automaton_state *states = states_of(j, scan, COLUMN_MESSAGE);

	for (struct block_runner *r = j->runners; r < j->runners + PARALLEL_THREADS; r++) {
		r->segment = scan->segment;
		r->start = automaton_take_state(r->automaton, j->runners->automaton, start);
		r->reads_headers = false;
	}
	TRY(find_needed(j, scan, COLUMN_MESSAGE, err));
	TRY(scan_each_block(scan, j->blocks.at, j->blocks.len, judge_block, j, err));
	for (uint32_t w = 0; w < j->open.size; w++) {
		uint64_t refused = 0;
		uint64_t unsure = 0;

		for (uint64_t bits = j->open.words[w]; bits; bits &= bits - 1) {
			unsigned bit = (unsigned)__builtin_ctzll(bits);
			automaton_state state = states[j->messages[w * 64 + bit]];

			refused |= (uint64_t)!state << bit;
			unsure |= (uint64_t)(state == STATE_UNSURE) << bit;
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

	if (!j->runners->automaton)
		return keep_lines(test, context, scan, set, err);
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
