/* nvidia-smi. smi_query.c reads the CSV of --query-gpu, and smi.c the tables of dmon and pmon. */
#pragma once

#include "formats/counters/nvidia/tool.h"

enum smi_role {
	SMI_UNKNOWN, /* a metric once it has had a number */
	SMI_METRIC,
	SMI_TEXT,
	SMI_LABEL,
	SMI_TIME,
	SMI_HOST,
	SMI_JOB,
};

struct smi_field {
	struct metric metric;
	enum smi_role role;
	const char *label;
};

/* Zero is empty. */
struct smi_query {
	struct buf header;
	VEC(struct smi_field) fields; /* which point into it */
	uint64_t latest;              /* the line of its header or latest row */
	bool marked;                  /* a row has had what only the tool would print */
	bool warned;
};

bool smi_query_begins(struct slice line);
/* Returns whether the line is a header or a row. */
bool smi_query_take(struct smi_query *q, struct gpu_tool *t, struct slice line);
void smi_query_release(struct smi_query *q);
