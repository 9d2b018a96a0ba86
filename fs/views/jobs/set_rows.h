/*
 * What the files about many jobs share: finding their set (job_table/job_set.h), and writing a row
 * for each job in it.
 */
#pragma once

#include "fs/views/selection.h"
#include "job_table/job_set.h"

/*
 * Fills `out`, which starts as zero, with the jobs that the node's lines name, as by-job lists
 * them.
 */
int node_named_jobs(const struct node *node, struct job_set *out, struct error *err);

/* Appends a job's rows, given its last one in the table. Two threads may call it at once. */
typedef void job_writer(const struct job_scan *scan, uint32_t row, struct buf *out);

/* Writes the jobs of the set in order, and notes them as inputs of the mtime. */
int job_set_write(const struct job_set *set, uint64_t columns, job_writer *write,
		  struct rendering *rendering, struct error *err);

/* These need NAMING_COLUMNS, and the column. */
void put_job_cell(struct buf *out, const struct job_rows *rows, uint32_t row);
void put_column_cell(struct buf *out, const struct job_rows *rows, enum job_column column,
		     uint32_t row);

/* Lists the set's jobs, or the values that they have for a key. */
int job_set_list(const struct job_set *set, struct rendering *rendering, struct error *err);
int job_set_list_values(const struct job_set *set, enum subject subject,
			struct rendering *rendering, struct error *err);
