/* Finds the jobs that log lines name, and what happened to them. */
#pragma once

#include "formats/jobs/emit.h"

/* Serves consecutive lines of one file, on one thread, after they have their times and hosts. */
struct mentions;

struct mention_line {
	struct slice text;    /* the whole line */
	struct slice message; /* what follows its header */
	int64_t time;         /* its own or inherited; or TIME_NONE */
};

/* `from_slurm` says that the whole file is the log of one of Slurm's daemons. */
struct mentions *mentions_begin(const struct file_info *file, bool from_slurm);
/* Emits the line's claims. The sink is on that line. */
void mentions_read(struct mentions *m, const struct mention_line *line, struct sink *sink);
/* Emits what it held back, with sink_line() counting from the first line, and frees `m`. */
void mentions_end(struct mentions *m, struct sink *sink);
