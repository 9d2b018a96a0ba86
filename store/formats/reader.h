/*
 * store/formats has a reader for each format of logs (logs/), job records (jobs/), counters
 * (counters/) and manuals (webhelp/). Ingest shows the start of a file to every reader's probe(),
 * and the surest one reads it (plan.c). A reader of logs gets one line at a time and fills in
 * its `line_info`: time, host and level. A reader of tables or records gets windows of consecutive
 * lines, and hands what it finds to a sink as facts, which are stored with those lines. Its
 * warnings go to the sink too.
 *
 * A reader only adds meaning. It never decides what is stored: every line is, whatever the reader
 * makes of it.
 */
#pragma once

#include "base/alloc.h"
#include "base/line.h"
#include "facts/job/job_id.h"
#include "formats/file_head.h"
#include "formats/name_pattern.h"
#include "parse/time/stamp.h"

/* What the user said about the inputs. */
struct read_options {
	const char *format; /* NULL to tell it from the content */
	const char *line_regex;
	const char *zone;            /* of times that name none, as a value for TZ */
	const char *job;             /* the id of the job that the files belong to */
	const char *cluster;         /* for jobs that name none */
	const char *columns;         /* names with commas, for a table with no usable header */
	const char *host;            /* for lines that name none */
	const char *labels;          /* NAME=VALUE for the counters, each ended by LF */
	const char *const *patterns; /* NULL, or ended by NULL */
	int year;                    /* of the first line, in a log without years; or 0 */
	bool is_trusted;             /* the site vouches for the files, whoever owns them */
};

/* The file that a reader is opened on. It outlives the reader's state. */
struct file_info {
	uint32_t source;
	const char *source_name;
	const char *file_name; /* without directories, rotation and compression */
	const struct read_options *options;
	int64_t mtime;          /* in seconds */
	int64_t name_date;      /* likewise, of a date in its name; or 0 */
	int64_t first_time;     /* and of its earliest line, if it is stored already; or 0 */
	struct name_parts name; /* what a pattern makes of the file's name */
	bool has_job; /* it is a job's own file, so it names no other job and makes no record */
	struct job_id job;
};

/* Sets file->job from --job or the file's name. */
void file_find_job(struct file_info *file);

/* Finds the file's labels: those of --label, then those of its name. They point into both. */
typedef VEC(struct name_label) label_list;
void file_find_labels(const struct file_info *file, label_list *out);

/* A reader's findings about one line. It starts as zero. */
struct line_info {
	struct stamp stamp;
	enum level level;
	bool host_is_subject; /* the line is about that host, and later lines do not inherit it */
	bool is_timeless;     /* it has no time and inherits none, so it never expires by age */
	/*
	 * The length of the line's header: its time, host and the like. The store keeps header and
	 * message apart, so that each is stored once. Any value is safe.
	 */
	uint32_t head_len;
	struct slice host;     /* inside the line, or in memory that lasts until close() */
	struct slice fraction; /* inside the line: the digits of its time after the point */
};

/* Consecutive lines of a file. Lines lack their LF, but in memory an LF follows each. */
struct window {
	const struct slice *lines;
	struct line_info *infos; /* NULL for counters amid the lines of a log */
	size_t count;
	uint64_t first_number;   /* of lines[0] in its source, from 1 */
	bool last;               /* no line follows in this file */
	struct lookahead *ahead; /* or NULL */
};

/* Shows lines that follow a window, where they are at hand. They still come in the next window. */
struct lookahead {
	/* The n-th from 0, which lasts until read() returns; or false. */
	bool (*get)(struct lookahead *self, size_t n, struct slice *line);
};

/* A line of the window or one after it, if that is at hand. */
static inline bool window_peek(const struct window *window, size_t at, struct slice *line)
{
	if (at >= window->count)
		return window->ahead && window->ahead->get(window->ahead, at - window->count, line);
	*line = window->lines[at];
	return true;
}

/* Takes what a reader finds. Facts and warnings belong to the sink's current line. */
struct sink;

/* In read(): makes this line of the window the current one. In parse() that is done already. */
void sink_line(struct sink *sink, size_t index);
/* Moves the start of the window, for one reader that hands part of its window to another. */
void sink_shift(struct sink *sink, int64_t lines);
void sink_fact(struct sink *sink, enum fact_table table, struct slice key, struct slice value);
/*
 * False on a pass whose findings are dropped. A reader that gives some warning only once asks this
 * first, so as not to waste it.
 */
bool sink_listens(const struct sink *sink);
/* How many lines of this file, up to the current one, are in the same segment as it. */
uint32_t sink_reach(const struct sink *sink);
/* Reported as "FILE:LINE: message". */
void sink_warn(struct sink *sink, const char *fmt, ...) __attribute__((format(printf, 2, 3)));

enum reader_kind {
	READS_LOG, /* whose lines may name jobs */
	READS_SLURM_LOG,
	READS_JOBLESS_LOG, /* whose lines name no jobs that we could know */
	READS_RECORDS,
	READS_COUNTERS,
	READS_MANUAL,
};

struct reader {
	const char *name, *summary;
	enum reader_kind kind;
	/*
	 * Each file is one whole, as a result or a snapshot is, so ingest never leaves out a line
	 * of it as a repeat.
	 */
	bool has_only_results;
	bool has_header; /* its files may be tables, whose columns are then their lines' fields */

	/* Confidence from 0 to 100 that a file which starts so has this format. */
	int (*probe)(const struct file_head *head, const struct file_info *file);

	/* Optional state for one file. `head` is the text that probe() has seen. */
	void *(*open)(struct slice head, const struct file_info *file);
	void (*close)(void *state);

	/* For logs: reads one line by itself. Called on several threads, in any order. */
	void (*parse)(const void *state, struct slice line, struct line_info *info,
		      struct sink *sink);

	/*
	 * For tables and records: reads windows in order, and returns how many lines it is done
	 * with. It leaves an unfinished record, which comes again at the start of a longer window;
	 * in the last window it must take everything.
	 *
	 * A file that has grown is read again from its start, and what the reader says about lines
	 * that are stored already is dropped. So tie a fact to the last line that it was read from,
	 * and hold back no finding about a line that you are done with.
	 */
	size_t (*read)(void *state, const struct window *window, struct sink *sink);

	/*
	 * For counters that may stand anywhere in a program's output: whether this line is the
	 * first of them. It sees every line of such output, so it must be quick. The reader is then
	 * opened with the text from there as `head`. Its read() takes every line that it is shown,
	 * keeping what it needs of them in its state, and passes over foreign lines in silence.
	 */
	bool (*begins)(const struct output_line *line);
};

static inline bool reader_is_for_logs(const struct reader *reader)
{
	return reader->kind == READS_LOG || reader->kind == READS_SLURM_LOG ||
	       reader->kind == READS_JOBLESS_LOG;
}

/* Every reader, then NULL. */
extern const struct reader *const readers[];

const struct reader *reader_named(const char *name);
/* Which readers a file needs. Either of the last two may be NULL, and they may be the same. */
struct reading_plan {
	const struct reader *format;
	const struct reader *parser, *recorder; /* whose parse() and read() are called */
	unsigned wrappers; /* the layers that are taken off for them (logs/layers/wrapped.h) */
	bool has_cr_lines; /* the file's lines end in CR alone, and its reader takes them for one */
	bool is_json_array; /* of objects, which no reader takes */
};

/* Whether its recorder fills in window->infos, which it does not for counters amid a log. */
static inline bool plan_records_infos(const struct reading_plan *plan)
{
	return plan->recorder &&
	       (plan->recorder->kind != READS_COUNTERS || plan->format->kind == READS_COUNTERS);
}

struct reading_plan reader_plan(struct slice text, const struct file_info *file);

/* Calls on a plan's readers. The state is NULL if `reader` is, or has none. */
void *plan_open(const struct reading_plan *plan, const struct reader *reader, struct slice head,
		const struct file_info *file);
/* Adds what the parser finds in a line to what the recorder has, which counts for more. */
void plan_parse(const struct reading_plan *plan, const void *state, struct slice line,
		struct line_info *info, struct sink *sink);
size_t plan_read(const struct reading_plan *plan, void *state, const struct window *window,
		 struct sink *sink);
