/* Known wordings of schedulers' logs, and which of them a line has. wordings.h is for output. */
#pragma once

#include "base/slice.h"
#include "facts/job/state.h"

/* Where a line comes from, as bits. */
enum line_author {
	FROM_RECORD = 1,
	FROM_LOG = 2,        /* a log line that names the job */
	FROM_OUTPUT = 4,     /* the user's text, which proves nothing against a record */
	FROM_NODE = 8,       /* a line from one of its nodes */
	FROM_CONTROLLER = 16 /* a scheduler's line about one of its nodes */
};

enum log_pattern {
	PATTERN_NONE,
	/* About the job. */
	PATTERN_TIME_LIMIT,
	PATTERN_GROUP_LIMIT,
	PATTERN_RESERVATION_END,
	PATTERN_INACTIVE,
	PATTERN_DEADLINE,
	PATTERN_OVER_MEMORY,
	PATTERN_NODE_MEMORY, /* the kernel chose it when the whole node had none left */
	PATTERN_NODE_FAILURE,
	PATTERN_PREEMPTED,
	PATTERN_REQUEUE_REQUEST,
	PATTERN_REQUEUED,
	PATTERN_KILL_REQUEST,
	PATTERN_CANCELLED,
	PATTERN_DEPENDENCY,
	PATTERN_REJECTED,
	PATTERN_HELD,
	PATTERN_OWNER,
	PATTERN_BAD_OUTPUT,
	PATTERN_LAUNCH_FAILURE,
	PATTERN_SIGNAL,
	/* About a node. */
	PATTERN_NODE_REASON,
	PATTERN_NOT_RESPONDING,
	PATTERN_REBOOTED,
	PATTERN_NODE_FAULT, /* node_fault.h has its wordings */
};

/* The first pattern that fits a line from there. *mark is the text that showed it. */
enum log_pattern log_pattern_of(struct slice text, enum line_author origin, struct slice *mark);

/* Whether the text has the id of a job, as schedulers and cgroups write them, other than these. */
bool names_other_job(struct slice text, uint64_t id, uint64_t raw_id);

/* What follows the first `marker`, up to the next space; nothing if there is none. */
struct slice word_after(struct slice text, const char *marker);
bool number_after(struct slice text, const char *marker, uint64_t *number);
