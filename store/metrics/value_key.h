/* What per/KEY groups values by, and which values of a key occur. */
#pragma once

#include "base/nearest.h"
#include "metrics/choice.h"

struct value_key {
	enum { KEY_LABEL, KEY_HOST, KEY_JOB, KEY_RUN, KEY_DAY, KEY_HOUR } kind;
	struct slice label;
};

/* Any name but host, job, run, day and hour is a label's. The key borrows it. */
struct value_key value_key_named(struct slice name);
/* Empty if the value has none. It may lie in `room`. */
struct slice value_key_text(struct value_key key, const struct value *value, struct slice run,
			    struct buf *room);

/* The chosen values of one run, or of all. */
struct value_scope {
	const struct snapshot *snapshot;
	const struct value_choice *choice;
	const struct run *run; /* or NULL; its own choice does not count */
};

/* As chosen_runs_each(). */
int scope_runs_each(struct value_scope scope, run_visitor *visit, void *context, struct error *err);

/* Adds the texts that the samples have for a key. */
int scope_key_texts(struct value_scope scope, struct value_key key, struct interner *out,
		    struct error *err);
/* Adds NAME=VALUE for each of their labels that has one of these roles. */
int scope_labels(struct value_scope scope, unsigned roles, struct interner *out, struct error *err);
#define ANY_ROLE (~0U)
/* 1 if it has any value. */
int scope_has_values(struct value_scope scope, struct error *err);
/* Gives -ENOENT unless any run has the label: NAME, NAME=VALUE or NAME=A..B. */
int label_check(struct value_scope likely, struct slice text, struct error *err);

/* The labels on which all of some samples agree. Zero is empty. */
struct common_labels {
	bool has_samples;
	VEC(struct sample_label) list; /* then notes; they point into `texts` */
	struct buf texts;
};

void common_labels_release(struct common_labels *c);
void common_labels_add(struct common_labels *c, const struct value *value);
/* Adds all of a run's samples. */
int common_labels_of_run(struct common_labels *c, const struct snapshot *snapshot,
			 const struct run *run, struct error *err);
