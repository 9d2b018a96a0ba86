/*
 * Runs an automaton (text/automaton.h) over a block's strings, and spells out as little of them as
 * it can. All strings of a pattern advance together, variable by variable. A form is read once,
 * with wildcards for its digits. A variable's lists are loaded only if its forms lead to different
 * states, and a value is spelled out only if its digits could matter.
 */
#pragma once

#include "db/segment/block.h"
#include "text/automaton.h"

/* Serves one thread. Set the members up to `hosts`; the rest starts as zero. */
struct block_runner {
	struct automaton *automaton;
	const struct segment *segment;
	automaton_state start;
	bool reads_headers;
	VEC(struct slice) hosts; /* one of which fills a header's hole; any may if there are none */

	VEC(struct known_step {
		automaton_state from, to;
		bool needs_digits;
	}) after_host,
		after_form;
	VEC(uint32_t) members; /* of the pattern, whose state is not final yet */
	struct buf value;
};

void block_runner_release(struct block_runner *r);
/* Must follow a change of the hosts. */
void block_runner_forget_hosts(struct block_runner *r);

/*
 * `states` has an entry for each of the block's strings. It replaces each that is not 0 by the
 * state after that string, without its LF. False at damage.
 */
bool block_run(const struct packed_block *block, struct block_runner *r, automaton_state *states);
