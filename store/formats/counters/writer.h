/*
 * store/formats/counters has the readers of hardware counters and other measurements, one for each
 * tool. A reader finds samples in its lines: values that share a time, a host and labels such as
 * the rank. It gives them to the writer (this file), which packs them into facts
 * (facts/counter/value.h). For each window, a reader calls counters_begin(), then counters_sample()
 * and its values for each row, then counters_end(). The writer also gives each sample's lines its
 * time and host. Where a tool printed its counters amid a program's own output, embedded.h notices
 * and starts the tool's reader there, and the lines keep what the log's reader finds in them.
 */
#pragma once

#include "facts/counter/value.h"
#include "formats/reader.h"

struct counters;

/* `format` must outlive the writer. */
struct counters *counters_new(const struct file_info *file, const char *format);
void counters_free(struct counters *c);

/* The id of a metric, or of a label's name; good for the whole file. Too slow for every value. */
uint32_t counters_name(struct counters *c, struct metric metric);

void counters_begin(struct counters *c, const struct window *window, struct sink *sink);
/* Writes out everything; leaves the sink on any line. */
void counters_end(struct counters *c);

/* Marks a line that later rows need in order to be read. It gets no time, and so outlasts them. */
void counters_header(struct counters *c, size_t index);
/* Gives a sample's time and host to a line that has no values, such as a restart's. */
void counters_event(struct counters *c, size_t last_index, const struct sample *sample);

struct label_cell {
	uint32_t name; /* from counters_name() */
	struct slice text;
};

/*
 * Starts a sample whose last line is the window's `last_index`, and makes that the sink's line.
 * Nothing that is passed needs to outlive the call.
 */
void counters_sample(struct counters *c, size_t last_index, const struct sample *sample,
		     const struct label_cell *labels, size_t label_count);
void counters_number(struct counters *c, uint32_t metric, const struct number *number);
void counters_missing(struct counters *c, uint32_t metric, struct slice reason);
