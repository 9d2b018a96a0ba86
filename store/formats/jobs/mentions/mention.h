/*
 * store/formats/jobs/mentions finds the jobs that log lines name, and what happened to them. It is
 * no reader: ingest shows it the lines of a log after their reader has given them times and hosts.
 * In a log that is not Slurm's own, in_syslog.h first picks out what Slurm or the kernel said.
 * id_syntax.h finds the job ids in a message, and event_messages.h tells whether it reports an
 * event such as a start or an end. This module emits a claim for each job, which ties the line to
 * it.
 */
#pragma once

#include "formats/jobs/emit.h"

/* The file whose lines are read. */
struct mentions {
	const struct file_info *file;
	bool from_slurm; /* all of it is the log of one of Slurm's daemons */
};

struct mention_line {
	struct slice text;    /* the whole line */
	struct slice message; /* what follows its header */
	int64_t time;         /* its own or inherited; or TIME_NONE */
	/* The host of the sink's line, or nothing. It is slow, and few lines need it. */
	struct slice (*find_host)(struct sink *sink);
};

/* Emits the line's claims. The sink is on that line. */
void mentions_read(const struct mentions *m, const struct mention_line *line, struct sink *sink);
