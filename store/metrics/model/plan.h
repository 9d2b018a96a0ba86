/* What a model is to explain and what it may use. This is known from names, before any fit. */
#pragma once

#include "metrics/catalogue.h"
#include "metrics/choice.h"
#include "metrics/model/fit.h"

enum model_role {
	ROLE_NONE,
	ROLE_TARGET,
	ROLE_COUNTER,
	ROLE_FREQUENCY,
	ROLE_SETTING,  /* such as threads or size */
	ROLE_DURATION, /* only ever divides a counter */
};

static inline bool role_is_input(enum model_role role)
{
	return role > ROLE_TARGET && role != ROLE_DURATION;
}

/* How likely a label is to tell programs apart. */
enum program_likelihood { NO_PROGRAM, ANY_RUN, ANY_TEXT, NAMED_AS_REGION, NAMED_AS_PROGRAM };

struct plan_column {
	char *name, *unit;
	enum quantity_kind kind;
	enum model_role role;
	bool cycles, duration;
	bool is_label;
	bool is_text; /* then its values are numbers of observations.texts */
	enum program_likelihood likelihood;
};

/* Zero is empty. */
struct model_plan {
	const struct run *run; /* borrowed; NULL for all runs, by canonical names and base units */
	const struct value_choice *choice; /* borrowed; narrows all runs, or is NULL */
	struct interner keys;              /* one for each column */
	VEC(struct plan_column) columns;
	size_t target;
	struct interner labels; /* their names */
	VEC(size_t) label_columns;
};

void plan_release(struct model_plan *plan);
/* Set `run` or `choice` first. `target` is a name or a header cell; -ENOENT if no metric has it. */
int plan_init(struct model_plan *plan, const struct snapshot *snapshot, struct slice target,
	      struct error *err);
/* Visits its run, or the chosen ones in order of name. */
int plan_runs_each(const struct model_plan *plan, const struct snapshot *snapshot,
		   run_visitor *visit, void *context, struct error *err);
/* Replaces the usual inputs. */
int plan_choose(struct model_plan *plan, const struct slice *names, size_t count,
		struct error *err);
/* The input with this name or header cell, or -ENOENT. */
int plan_input(const struct model_plan *plan, struct slice name, size_t *column, struct error *err);

/* Whether rows can be held out by it: it is a label, an id or an input. */
bool plan_column_groups(const struct plan_column *column);
/* Such a column with this name, or -ENOENT. */
int plan_grouping(const struct model_plan *plan, struct slice name, size_t *column,
		  struct error *err);

/* Adds those of a run, and `host`, `job` and, over all runs, `run`. For plan_init(). */
int plan_add_labels(struct model_plan *plan, const struct snapshot *snapshot, const struct run *run,
		    struct error *err);
/* NO_COLUMN if the plan has no such label. */
size_t plan_label_column(const struct model_plan *plan, struct slice name);
/* NaN unless the text is a bare number. */
double label_number(struct slice text);

/* The column that a metric, which `q` identifies, goes to; or NO_COLUMN. */
size_t plan_column_of(const struct model_plan *plan, struct metric metric,
		      const struct quantity *q);

/* A count, or a metric that nothing shows to be anything else. */
bool quantity_is_counter(const struct quantity *q);
