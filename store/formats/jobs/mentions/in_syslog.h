/* Finds what Slurm said, and what the kernel said of its jobs, in logs that are not Slurm's own. */
#pragma once

#include "formats/jobs/mentions/id_syntax.h"

/* A quick test that most lines fail. Those that fail it name no job. */
bool in_syslog_is_possible(struct slice text, struct slice message);
/* The program that wrote a line, if one of its layers names it. */
struct slice in_syslog_tag(struct slice text, struct slice message);
/* If the line wraps a message of one of Slurm's programs, gives that. */
bool in_syslog_message(struct slice text, struct slice message, struct slice *said);
/* Adds the jobs of `*** JOB 21 ON` and `*** STEP 21.0 ON`, and of the kernel's OOM reports. */
void in_syslog_find_untagged(struct slice text, struct written_ids *found);
