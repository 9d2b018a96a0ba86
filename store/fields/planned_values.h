/* Takes the values that a plan (line_plan.h) has found from the variables' lists to a column. */
#pragma once

#include "fields/line_plan.h"

/* Lines that have one plan, whose lists are loaded. */
struct planned_lines {
	struct line_plan *plan;
	const uint16_t *lines;
	const uint32_t *strings[LINE_PARTS]; /* of each line */
	uint32_t count;
};

/* Where the values of one wanted field go. */
struct value_sink {
	struct field_column *column;
	struct wanted_field field;
	size_t wanted;
	/* Takes a value that has to be spelled out. */
	void (*add)(void *context, size_t wanted, uint32_t line, const struct line_field *field);
	void *context;
	struct buf *scratch;
};

/* Whether the plan holds for the i-th line's values. */
bool planned_is_harmless(const struct planned_lines *l, uint32_t i);
void planned_add_one(const struct planned_lines *l, uint32_t i, struct plan_value *value,
		     const struct value_sink *sink);
/* For a value that is the only one of its field in each of the lines. */
void planned_add_all(const struct planned_lines *l, struct plan_value *value,
		     const struct value_sink *sink);
