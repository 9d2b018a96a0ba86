/* Nsight Compute. ncu_csv.c and ncu_text.c find launches and values; ncu.c writes them. */
#pragma once

#include "base/intern.h"
#include "formats/counters/nvidia/tool.h"

/* A kernel's launch or, in a summary, all of its launches. Text that is not known is empty. */
struct ncu_launch {
	struct slice kernel, id, invocations, device, host, time;
};

enum ncu_column {
	NCU_ID,
	NCU_PROCESS,
	NCU_HOST,
	NCU_KERNEL,
	NCU_TIME,
	NCU_STREAM,
	NCU_BLOCK,
	NCU_GRID,
	NCU_DEVICE,
	NCU_CC,
	NCU_INVOCATIONS,
	NCU_SECTION,
	NCU_NAME,
	NCU_UNIT,
	NCU_VALUE,
	NCU_AVERAGE,
	NCU_COLUMNS,
};

struct ncu_csv {
	char delimiter;         /* 0 before the first header */
	size_t at[NCU_COLUMNS]; /* or SIZE_MAX */
	size_t width;
	size_t first_metric;               /* on the raw page */
	struct buf names, units;           /* the raw page's two lines of header */
	struct csv_row name_row, unit_row; /* which point into those */
	struct buf launch;                 /* the cells that tell the latest launch from the next */
};

enum { NCU_TEXT_COLUMNS = 5 };

struct ncu_text {
	struct buf host, section;
	uint64_t launches;
	bool in_launch, interrupted;
	size_t columns; /* of the open table, or 0 */
	size_t indent, ends[NCU_TEXT_COLUMNS];
	bool after_header;
};

struct ncu {
	struct gpu_tool tool;
	struct ncu_csv csv;
	struct ncu_text text;
	uint64_t block;

	struct sample sample; /* of the current launch */
	struct buf kernel, id, invocations, device, host;
	struct interner seen; /* its names, alone and with their units and values */

	int64_t points; /* numbers that show a decimal point, less those that show a comma */
	char assumed;   /* the decimal mark that was taken before any number showed one */
};

void ncu_start_launch(struct ncu *n, const struct ncu_launch *launch);
/* A value of the current launch that has a line to itself. */
void ncu_line_value(struct ncu *n, struct slice section, struct metric metric, struct slice cell);
/* For a line with many values: starts them, and writes one. */
void ncu_start_values(struct ncu *n);
void ncu_value(struct ncu *n, struct metric metric, struct slice cell);

bool ncu_csv_begins(struct slice line);
/* Returns whether the line belongs to a CSV report. */
bool ncu_csv_take(struct ncu *n, struct slice line);
void ncu_csv_release(struct ncu_csv *csv);

bool ncu_text_begins(struct slice line);
void ncu_text_take(struct ncu *n, struct slice line);
