/* Runs Slurm's commands, without a shell. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

typedef VEC(const char *) word_list;

struct child {
	struct buf out, said; /* standard output and error */
	bool succeeded;
};

void child_release(struct child *child);
#define AUTO_CHILD AUTO(child_release) struct child

/*
 * Runs `words`, which end with NULL, and waits. Variables whose names start with `hidden` are left
 * out of its environment. Ctrl-C does not reach it. Fails if it cannot be started.
 */
int child_run(const char *const *words, const char *hidden, struct child *child, struct error *err);
bool is_on_path(const char *program);
