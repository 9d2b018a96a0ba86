/*
 * store/formats/nodes finds what Slurm says of its nodes' states: in the controller's log
 * (controller_log.h), in the tables of `sacctmgr show event` and `sinfo` (table.c), in
 * `scontrol show node` (scontrol_node.c), and in their JSON (nodes_json.c). Each line or record
 * becomes a report (facts/node/report.h). Readers never combine reports; store/nodes does that.
 *
 * This file reads the values that those formats share, and hands a report to the sink.
 */
#pragma once

#include "facts/node/report.h"
#include "formats/reader.h"

/* A report with no times but this one. */
static inline struct node_report node_report_at(enum report_witness witness, int64_t time)
{
	return (struct node_report){ REPORT_NAMED, witness, time, TIME_NONE, TIME_NONE };
}

/* A report of a snapshot that was taken at `date` or, if that is TIME_NONE, at the file's mtime. */
struct node_report node_report_of_snapshot(const struct file_info *file, int64_t date);

/*
 * Sets the report's `kind` and `out` from a state in any of Slurm's spellings, such as `drng`,
 * `DOWN*` or `IDLE+DRAIN`. False if it is no state of a node.
 */
bool node_state_read(struct slice text, struct node_report *report);

/* Whether the text is a host list of plain names. */
bool is_node_list(struct slice text);

/* Reads a whole cell. `Unknown` and the like are TIME_NONE. `doubt` may be NULL. */
bool node_time_read(struct slice text, struct date_doubt *doubt, int64_t *time);
/* The time on a line that has nothing else, as `date` and `sinfo -l` print; or TIME_NONE. */
int64_t date_line_read(struct slice line);

/* Ties the report to the sink's line. */
void node_report_emit(struct sink *sink, const struct node_report *report);
/* Gives a line this time, which may be TIME_NONE, and these nodes as its host. */
void node_line_describe(struct line_info *info, int64_t time, struct slice nodes);
