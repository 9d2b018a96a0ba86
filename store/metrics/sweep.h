/*
 * A sweep is the samples that have one label, such as `threads`, each of whose values is a point.
 * This finds their other settings, as only samples that agree in those can be compared. They are
 *
 *   - known settings such as `ranks`, unless they rise in step with the label; and always `size`;
 *   - labels of text that the user gave;
 *   - other labels, and columns of a table of results, that differ at one point and recur at
 *     others. So a row's name or an unknown kind of result is none;
 *   - by the same rule, the name of a table that has the label as a column.
 */
#pragma once

#include "metrics/value_key.h"

enum { MOST_SWEEP_POINTS = 1000 };

/* A label's value as an amount, such as of threads; NaN unless it is a number above 0. */
double sweep_amount(struct slice value);

struct sweep;

/* Borrows the label. Gives -EFBIG if it has too many values. */
int sweep_survey(struct value_scope scope, struct slice label, struct sweep **out,
		 struct error *err);
void sweep_free(struct sweep *s);
DEFINE_AUTO(struct sweep, sweep_free);

enum sweep_run {
	SWEEP_ABSENT,
	SWEEP_WHOLE,  /* its own labels only name its parts */
	SWEEP_TABLE,  /* of run times, whose rows may have settings */
	SWEEP_BY_ROW, /* such a table that has the label as a column, so each row is a measurement
		       */
};

/* Call it before a run's samples. */
enum sweep_run sweep_enter(struct sweep *s, const struct run *run);

/* Where a sample lies. The last three are lists of labels. Valid until the next call. */
struct sweep_place {
	struct slice value; /* empty if it is not in the sweep */
	struct slice settings;
	struct slice serials; /* settings from the user that count 0, 1, 2 as repeats would */
	struct slice others;  /* that tell a row from its repeats */
};

struct sweep_place sweep_locate(struct sweep *s, const struct value *value);
