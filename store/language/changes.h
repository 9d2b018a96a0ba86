/*
 * Which kinds of message are new in a selection, or far more or less common than they were. The
 * same keys without a time give the lines of the week before. Those say how many lines of each
 * template to expect, and how much that number swings by itself from hour to hour or day to day.
 */
#pragma once

#include "query/filter.h"
#include "query/selection.h"

enum change_kind { CHANGE_NEW, CHANGE_MORE, CHANGE_LESS };

struct template_change {
	enum change_kind kind;
	uint32_t id;
	uint64_t lines, hosts;
	double expected;
	int64_t first; /* or TIME_NONE */
	double rank;   /* the higher, the more it deserves a look */
};

struct template_changes {
	VEC(struct template_change) rows; /* by falling rank */
	uint64_t earlier_lines;           /* those of the week before */
};

static inline void changes_release(struct template_changes *changes)
{
	vec_release(&changes->rows);
}

struct change_question {
	const struct selection *selection;
	const struct query *timeless; /* its keys without those that chose a time */
	struct intervals times;       /* what those chose: all times, if there were none */
	/* If the week before has no lines, give no rows, and not every template as new. */
	bool needs_earlier_lines;
};

/* `out` starts as zero. It has no rows if the store has no line of that week. Can be cancelled. */
int changes_find(const struct change_question *question, struct template_changes *out,
		 struct error *err);

/*
 * A step of changes_find(): counts each row's hosts, and raises its rank by the worst level of its
 * lines.
 */
int changes_add_details(const struct selection *selection, struct template_changes *changes,
			struct error *err);
