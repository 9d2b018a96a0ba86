/*
 * A segment's strings as pattern_reader.h sees them. A group is the strings that have one pattern
 * (db/codec/pattern.h), or one single string. For each variable of a pattern it knows which bytes
 * the values may have, from their forms.
 */
#pragma once

#include "db/segment/segment_reader.h"

/* What a value can do to the grammar. Each is harmless in fewer places than the one before. */
enum value_risk {
	RISK_WORD,    /* one bare word, so anywhere */
	RISK_PROSE,   /* it has spaces or punctuation, but nothing that starts a field */
	RISK_MARKUP,  /* it may hold fields, if it is looked into */
	RISK_ESCAPES, /* it may end a string, or needs decoding */
};

enum { NOT_PLAIN = UINT8_MAX };

struct variable_facts {
	const struct block_variable *variable;
	/* The punctuation that all its values start and end with. What lies between is the core. */
	struct slice prefix, suffix;
	bool is_quoted; /* it is all that stands between two double quotes */
	bool has_holes; /* for a line's host or fraction, in a header */
	enum value_risk worst;
	struct form_facts {
		uint8_t risk;
		uint8_t places; /* after the point, if the core is a number without a sign; or
				   NOT_PLAIN */
	} * forms;

	/* For the pattern reader. */
	uint32_t *codes_plus_one; /* of its values in a column of texts, if they are few */
	const void *coded_for;    /* that column */
};

struct string_group {
	const struct packed_block *block; /* held */
	const struct block_item *item;
	uint32_t first, count; /* strings */
	struct variable_facts *variables;
	struct form_facts *forms; /* of all its variables */
	uint32_t variable_count;
	struct slice after; /* the text after its last variable, which is all of a single string */

	/* For the pattern reader: the plan that it was last the message of. */
	uint32_t last_plan_plus_one;
};

/* Zero is empty. */
struct string_groups {
	VEC(struct string_group) groups;
	uint32_t *of_strings; /* each string's group plus one, once it is loaded */
};

/* Empties them, for the next segment. */
void string_groups_release(struct string_groups *groups);
int string_groups_load(struct string_groups *groups, struct scan *scan, uint32_t string,
		       struct error *err);

/* Returns the index of a string's group, or an error. */
static inline int string_group_of(struct string_groups *groups, struct scan *scan, uint32_t string,
				  struct error *err)
{
	if (!groups->of_strings || !groups->of_strings[string])
		TRY(string_groups_load(groups, scan, string, err));
	return (int)groups->of_strings[string] - 1;
}

/* Gives the highest risk to each form whose core may be this text. */
void variable_distrust(const struct packed_block *block, struct variable_facts *facts,
		       struct slice text);

/* The pattern's text before a variable. */
static inline struct slice text_before(const struct string_group *group, uint32_t variable)
{
	const struct block_variable *v = group->variables[variable].variable;

	return (struct slice){ group->block->text.at + v->before, v->before_len };
}
