/*
 * The sizes of a long table's values.tsv, table.tsv and per-cycle.tsv, from its columns and without
 * printing their numbers (fs/views/measured.h). Any other run's files are rendered as usual.
 */
#pragma once

#include "fs/views/metrics/metrics.h"

/* Adds the bytes that the block gives. False if they cannot be told. */
typedef bool block_measure(void *context, struct values *values, const struct column_block *block,
			   uint64_t *size);

/* For open(). `size` starts as the bytes that belong to no block. */
int open_measured(const struct node *node, block_measure *measure, void *context, uint64_t size,
		  struct content **out, struct error *err);

/* Of all the column's numbers as number_print() writes them, and NA for each that is missing. */
uint64_t column_text_bytes(const struct value_columns *c, const struct packed_numbers *column);
/* Writes a number that is finite and not negative as %.15g does, in a fraction of the time. */
void quotient_print(struct buf *out, double quotient);
/* Of what that writes. */
size_t quotient_text_bytes(double quotient);
