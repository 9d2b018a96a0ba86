/*
 * Decides a regex or a phrase for most of a segment's lines without putting them together. Its
 * automaton reads each distinct header, and then each distinct message from the state that any of
 * those headers may have left (db/segment/block_states.h). Only the lines that it is unsure of are
 * tested whole.
 */
#pragma once

#include "query/line_test.h"
#include "text/positions.h"

/* Serves one thread. */
struct line_judge;

/* Borrows the positions. With NULL, every line is tested whole. */
struct line_judge *line_judge_new(const struct positions *positions);
void line_judge_free(struct line_judge *judge);

/* As keep_lines(), for a test that the positions stand for. */
int line_judge_keep(struct line_judge *judge, line_test *test, void *context, struct scan *scan,
		    struct lineset *set, struct error *err);
