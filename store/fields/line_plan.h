/*
 * Where the wanted fields lie in all lines that are made of the same two groups of strings
 * (string_groups.h). The grammar reads such a line once, with a placeholder for each variable. That
 * holds for every line whose values are harmless where they stand; any other is parsed by itself.
 */
#pragma once

#include "fields/grammar/grammar.h"
#include "fields/reader.h"
#include "fields/string_groups.h"

enum { IN_HEADER, IN_MESSAGE, LINE_PARTS };

/* A variable of the line. */
struct plan_variable {
	struct variable_facts *facts;
	unsigned part;
	enum value_risk allowed;
	/* Those of its group of strings. */
	const struct packed_block *block;
	const struct block_item *item;
	uint32_t first;
};

/* A placeholder is this byte, which no UTF-8 has, and two letters for the variable's index. */
enum { PLACEHOLDER = (char)0xff, PLACEHOLDER_BYTES = 3, PLACEHOLDER_LETTERS = 26 };

static inline size_t placeholder_index(const char *at)
{
	return (size_t)(at[1] - 'a') * PLACEHOLDER_LETTERS + (size_t)(at[2] - 'a');
}

struct plan_value {
	char *text; /* with placeholders */
	size_t len;
	struct plan_variable *only; /* if it is one variable's core */
	uint32_t code_plus_one;     /* in a column of texts, once it is known to be constant */
};

struct line_plan {
	uint32_t groups[LINE_PARTS];
	const struct table_header *table;
	enum { PLAN_SEEN_ONCE, PLAN_MADE, PLAN_IMPOSSIBLE } state;
	VEC(struct plan_variable) variables;
	VEC(struct plan_variable *) doubtful; /* those with some values that are not allowed */
	VEC(struct plan_value) values[FIELDS_AT_ONCE]; /* of each wanted field */
	bool may_have_program;                         /* which only the line itself can tell */
};

void line_plan_release(struct line_plan *plan);

/* For a plan whose groups and table are set. Its state says how that went. */
void line_plan_make(struct line_plan *plan, struct string_groups *groups,
		    struct field_parser *parser, const struct wanted_field *wanted, size_t count);
