/*
 * A report says what one line knows of whether some nodes are in service. The readers in
 * formats/nodes/ write reports to the table FACT_NODE, whose key is the report's time, and
 * nodes/history.h puts them together into outages.
 */
#pragma once

#include "base/buf.h"
#include "base/line.h"

enum report_kind {
	REPORT_NAMED,    /* it only shows that the nodes exist; the list may be empty */
	REPORT_OUT,      /* they are out of service */
	REPORT_UP,       /* they are in service */
	REPORT_RETURNED, /* they are no longer down, but may still be drained */
	REPORT_REASON,   /* they got a reason */
	REPORT_REBOOT,   /* they were told to reboot */
	REPORT_LISTING,  /* a list of all nodes that are out starts here, as `sinfo -R` prints */
	REPORT_KINDS
};

/* What made the report. At one moment, a later one in this list has the last word. */
enum report_witness {
	WITNESS_LOG,        /* the controller, when the state changed */
	WITNESS_ACCOUNTING, /* a row of sacctmgr, which has a start and perhaps an end */
	WITNESS_SNAPSHOT,   /* sinfo or scontrol, at a time that the file gives */
	WITNESS_UNDATED,    /* the same at the file's mtime, which may be that of a copy */
	WITNESSES
};

/* The ways to be out of service, as bits. A node can be both. */
enum { OUT_DOWN = 1, OUT_DRAIN = 2 };

struct node_report {
	enum report_kind kind;
	enum report_witness witness;
	int64_t time;
	/*
	 * In a snapshot, when a node that is out got its reason, or the latest time in the record
	 * of one that is up. Otherwise TIME_NONE.
	 */
	int64_t since;
	int64_t end;        /* of a row of accounting; otherwise TIME_NONE */
	unsigned out;       /* for REPORT_OUT; 0 if it does not say in which way */
	bool reason_yields; /* Slurm gives this reason only to a node that has none */
	uint32_t series;    /* the same for a listing, its rows and its earlier versions; or 0 */
	struct slice nodes; /* a host list */
	struct slice reason;
};

void node_report_encode(const struct node_report *report, struct buf *key, struct buf *value);
/* The texts point into `value`. False if it is damaged. */
bool node_report_decode(struct slice key, struct slice value, struct node_report *out);
