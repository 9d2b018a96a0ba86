/* Splits a line of Prometheus's text format, or of OpenMetrics: `name{label="text"} value time`. */
#pragma once

#include "facts/counter/value.h"

/* Zero is empty. Its texts point into the line or itself, until its next use. */
struct series_line {
	struct slice name;
	VEC(struct sample_label) labels; /* sorted by name, and without the empty ones */
	struct slice value;
	bool missing; /* NaN or an infinity */
	struct number number;
	int64_t time; /* or TIME_NONE */
	struct buf unescaped;
};

void series_line_release(struct series_line *s);
/* NULL, or what is wrong with the line. */
const char *series_line_read(struct series_line *s, struct slice line);
/* The text of a label, or nothing. */
struct slice series_line_label(const struct series_line *s, const char *name);
