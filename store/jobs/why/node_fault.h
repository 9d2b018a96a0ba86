/*
 * What kind of fault a node's log line reports, for `why` and for the table of nodes' faults.
 *
 * node_fault_query() finds the lines that may be faults through the index, and node_fault_of() then
 * reads each. A user can print the same words, so a caller leaves out the lines of jobs' own files
 * (job_line_set.h) and, where users are not trusted, asks node_fault_is_reported().
 */
#pragma once

#include "query/query.h"

enum fault_kind {
	FAULT_NONE,
	FAULT_PANIC,
	FAULT_XID,
	FAULT_UNCORRECTED, /* an error of the node's memory that ECC could not correct */
	FAULT_OOM_KILL,
	FAULT_LINK,
	FAULT_LUSTRE,
	FAULT_SXID, /* an NVSwitch's */
	FAULT_ECC,
	FAULT_MACHINE_CHECK,
	FAULT_SHUTDOWN, /* of slurmd */
	FAULT_KINDS
};

/* By what NVIDIA's catalogue says to do about an Xid. */
enum xid_class {
	XID_HARMLESS,    /* nothing: it was corrected, or only follows another */
	XID_APPLICATION, /* restart the program, which is most often at fault */
	XID_FATAL,       /* the GPU is at fault, and ends the programs that use it */
};

struct node_fault {
	enum fault_kind kind;
	uint32_t code;            /* of an Xid or SXid; otherwise 0 */
	enum xid_class xid_class; /* of those two */
	/* The kernel reports one OOM kill on several lines. All but "Killed process" have this. */
	bool is_detail;
	struct slice mark; /* the words that showed it */
};

/* Its kind is FAULT_NONE if the line is no known fault. */
struct node_fault node_fault_of(struct slice line);
/* One word for a table, such as "xid" or "machine-check". */
const char *fault_kind_name(enum fault_kind kind);
/* Words for a sentence: "GPU error Xid 79 (the GPU has fallen off the bus)". */
void node_fault_describe(struct buf *out, const struct node_fault *fault);

/* At least the lines with a fault of this kind, or of any kind for FAULT_NONE. */
struct query *node_fault_query(enum fault_kind kind);

/* At least the lines with a fatal Xid. */
struct query *fatal_xid_query(void);

/*
 * 1 if a line of the scan's segment, whose whole text is given, comes from a program that reports
 * faults. A line of sudo's or auditd's has the words of a fault whenever a user searches for one.
 */
int node_fault_is_reported(struct scan *scan, uint32_t line, struct slice text, struct error *err);
