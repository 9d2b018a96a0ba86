/*
 * store/formats/counters/nvidia has the readers of Nsight Compute (ncu), nvprof, nvidia-smi and
 * dcgmi, and ../amd/monitor.c works as they do. These tools often print amid other output, and from
 * several ranks at once. So each reader is a `struct gpu_format` that takes one line at a time, and
 * streams.c keeps a state for each rank and hands it that rank's lines. A reader writes its values
 * through the functions of this file, which add the rank and the line's number and pass them to the
 * writer (../writer.h).
 */
#pragma once

#include "formats/counters/writer.h"
#include "parse/csv_row.h"
#include "parse/number_read.h"

/* The first member of a reader's state. It follows the current line and writes its values. */
struct gpu_tool {
	struct counters *writer;
	struct sink *sink;
	size_t index;   /* of the current line in its window */
	uint64_t line;  /* its number in the source */
	uint64_t count; /* and among the lines that this state has seen */
	bool own_file;  /* the tool wrote the first line, and the file is no job's output */
	struct buf rank;
	struct csv_row row;
	VEC(struct label_cell) labels; /* for the next sample */
};

/* Where a launcher has put its rank before each line, every rank gets a state of its own. */
struct gpu_format {
	const char *name;
	size_t state_bytes; /* a state starts as zero */
	bool (*begins)(struct slice line);
	bool (*owns)(struct slice line); /* whether a line that is not blank looks like its own */
	void (*take)(void *state, struct slice line);
	void (*release)(void *state);
};

/* For the functions of a `struct reader`. */
static inline bool gpu_begins(const struct gpu_format *format, const struct output_line *line)
{
	return format->begins(line->text) || (line->has_rank && format->begins(line->unlabelled));
}

int gpu_probe(const struct gpu_format *format, const struct file_head *head,
	      const struct file_info *file);
void *gpu_open(const struct gpu_format *format, const struct file_info *file);
void gpu_close(void *state);
size_t gpu_read(void *state, const struct window *window, struct sink *sink);

/* Defines the `struct reader` for a `struct gpu_format`. The functions above do all its work. */
#define DEFINE_GPU_READER(reader_, format_, name_, summary_) \
	static bool reader_##_begins(const struct output_line *line) \
	{ \
		return gpu_begins(&(format_), line); \
	} \
	static int reader_##_probe(const struct file_head *head, const struct file_info *file) \
	{ \
		return gpu_probe(&(format_), head, file); \
	} \
	static void *reader_##_open(UNUSED struct slice head, const struct file_info *file) \
	{ \
		return gpu_open(&(format_), file); \
	} \
	const struct reader reader_ = { \
		.name = (name_), \
		.summary = (summary_), \
		.kind = READS_COUNTERS, \
		.has_header = true, \
		.probe = reader_##_probe, \
		.open = reader_##_open, \
		.close = gpu_close, \
		.read = gpu_read, \
		.begins = reader_##_begins, \
	}

/* A sample that is made of the current line alone, without a time. */
struct sample gpu_line_sample(const struct gpu_tool *t);
/* Adds a label for the next sample, unless the text is empty. The text must last until then. */
void gpu_label(struct gpu_tool *t, const char *name, struct slice text);
/* Says that later rows need the current line in order to be read. */
void gpu_header(struct gpu_tool *t);
/* Starts the current line's values. */
void gpu_sample(struct gpu_tool *t, const struct sample *sample);

void gpu_number(struct gpu_tool *t, struct metric metric, const struct number *number);
void gpu_missing(struct gpu_tool *t, struct metric metric, struct slice reason);
/* Counts text that stands where a number should as missing, with a warning. */
void gpu_refuse(struct gpu_tool *t, struct metric metric, struct slice cell);
/* Splits a line into `row`, or warns that it cannot. */
bool gpu_split(struct gpu_tool *t, struct slice line, char delimiter);

/* Takes the next run of characters between white space. */
bool word_next(struct slice *in, struct slice *word);
/* Whether the text is one of `words`, which have commas between them. There, `a*` is a prefix. */
bool word_among(struct slice text, struct slice words);
/* Whether the line starts as `==PROF==` or `==1234==` do. */
bool line_is_banner(struct slice line);
