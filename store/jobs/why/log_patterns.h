/* What a line's text is a sign of, and what the numbers in such lines mean. */
#pragma once

#include "base/units.h"
#include "facts/job/state.h"

/* Where a line comes from, as bits. */
enum line_author {
	FROM_RECORD = 1,
	FROM_LOG = 2,        /* a log line that names the job */
	FROM_OUTPUT = 4,     /* the user's text, which proves nothing against a record */
	FROM_NODE = 8,       /* a line from one of its nodes */
	FROM_CONTROLLER = 16 /* a scheduler's line about one of its nodes */
};

enum sign {
	SIGN_NONE,
	/* About the job. */
	SIGN_TIME_LIMIT,
	SIGN_DEADLINE,
	SIGN_OVER_MEMORY,
	SIGN_NODE_MEMORY, /* the kernel chose it when the whole node had none left */
	SIGN_NODE_FAILURE,
	SIGN_PREEMPTED,
	SIGN_REQUEUE_REQUEST,
	SIGN_REQUEUED,
	SIGN_KILL_REQUEST,
	SIGN_CANCELLED,
	SIGN_DEPENDENCY,
	SIGN_REJECTED,
	SIGN_HELD,
	SIGN_OWNER,
	SIGN_BAD_OUTPUT,
	SIGN_LAUNCH_FAILURE,
	SIGN_SIGNAL,
	SIGN_TASK_EXIT,
	SIGN_SRUN, /* its other remarks, which follow from a failure and explain none */
	SIGN_ROUTINE,
	/* In its output. */
	SIGN_GPU_SYMPTOM,
	SIGN_NETWORK_SYMPTOM,
	SIGN_IO_SYMPTOM,
	SIGN_BUS_ERROR,
	SIGN_ERROR,
	/* About a node. */
	SIGN_NODE_REASON,
	SIGN_NOT_RESPONDING,
	SIGN_REBOOTED,
	SIGN_PANIC,
	SIGN_XID,
	SIGN_UNCORRECTED,
	SIGN_KERNEL_OOM,
	SIGN_LINK,
	SIGN_LUSTRE,
	SIGN_SXID,
	SIGN_ECC,
	SIGN_MACHINE_CHECK,
	SIGN_SHUTDOWN,
	SIGN_COUNT
};

/* The first sign that fits a line from there. *mark is the text that showed it. */
enum sign sign_of(struct slice text, enum line_author origin, struct slice *mark);

/* Whether the text has the id of a job, as schedulers and cgroups write them, other than these. */
bool names_other_job(struct slice text, uint64_t id, uint64_t raw_id);

/* What follows the first `marker`, up to the next space; nothing if there is none. */
struct slice word_after(struct slice text, const char *marker);
bool number_after(struct slice text, const char *marker, uint64_t *number);

/* These give NULL for what they do not know. */
const char *signal_words(int64_t signal);
const char *exit_code_words(int64_t code);
const char *xid_words(uint64_t code);
const char *reason_words(struct slice reason);

/* In the powers of 1024 that memory is asked for in: 20 MiB. */
struct label memory_label(int64_t bytes);
