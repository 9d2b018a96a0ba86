/*
 * What the stages of an ingest hand to each other. Fields under "reading" belong to the thread that
 * reads the inputs, and those under "settling" or "committing" to the worker that has that turn.
 * The reading thread lends its fields to the workers that place ranges (ranges.h).
 */
#pragma once

#include "base/intern.h"
#include "base/sorter.h"
#include "db/catalog/source.h"
#include "ingest/ingest.h"
#include "ingest/year/year_tracker.h"

struct known_file {
	struct source_file record;
	bool in_flight; /* so only its first_line_hash is up to date */
};

/* A source that is being added to. Shared. */
struct target {
	struct shared shared;
	/* reading */
	uint64_t lines;
	VEC(struct known_file) files;
	/* committing; the id, name and identity never change */
	struct source source;
	/* settling */
	struct carry carry;
	bool has_years; /* this ingest has given a year to one of its lines */
};

/* A file that is being added. Shared. */
struct feed {
	struct shared shared;
	struct target *target;
	uint32_t index; /* among the source's files */
	char *path, *file_name, *pattern_path, *source_name;
	int first_year; /* worked out from the mtime; or 0 */
	struct file_info info;
	uint64_t options; /* their digest */
	struct reading_plan plan;
	void *parser_state, *recorder_state;
	size_t head_len;                 /* of the text that the plan was made from */
	uint64_t read_lines, read_bytes; /* what the recorder is done with */
	bool is_new;
	/* settling */
	struct file_times times;
	struct years years;
	bool started;
	/* committing */
	struct source_file record;
	bool replaces_tail; /* its first line is the whole of the record's tail */
	bool kills_tail;    /* which the store still has */
	uint64_t warnings;
};

/* How far a file has been read; see struct source_file. */
struct reach {
	uint64_t lines, bytes, hash, tail_bytes, tail_hash, version;
};

/* The lines of a batch that come from one feed. There may be none. */
struct file_part {
	struct feed *feed;
	uint32_t start, count;
	uint64_t number;         /* of the first line, in the source */
	uint64_t file_line;      /* and in the file */
	struct reach reach;      /* after the last */
	struct file_times times; /* likewise */
	uint32_t new_hosts;      /* how many of the batch's had come up by then */
	bool last;
	uint64_t warnings;
	struct buf warning_text; /* the first few, each ended by NUL */
};

enum { WARNINGS_SHOWN = 10 }; /* for each file */

typedef VEC(struct file_part) part_list;

enum host_kind { HOST_UNNAMED, HOST_KNOWN, HOST_NEW };

/* What parsing keeps of a line. It is small, as only one thread at a time can settle lines. */
struct parsed_line {
	int64_t seconds; /* as in its stamp; once settled UTC, with 0 for none */
	uint32_t nanos;
	uint32_t host; /* the store's number; until it is settled, HOST_NEW counts in `new_hosts` */
	uint32_t head_len;
	uint8_t stamp_kind, host_kind, level;
	bool host_is_subject;
};

struct batch {
	struct file_range
		*range;  /* what a worker is to read into it, until that is placed; or NULL */
	struct buf text; /* it moves only while there are no lines */
	struct slice *lines;
	struct line_info *infos; /* only for the lines of a recorder */
	struct parsed_line *parsed;
	struct interner new_hosts; /* which the store lacked during parsing */
	uint32_t count;
	bool full; /* or else a drain ended it */
	part_list parts;
	struct sorter *facts;
	struct error failure; /* the first, if its code is not 0 */
};

/* What a commit needs of a batch, beside its segment. */
struct receipt {
	part_list parts;
	uint32_t count;
	bool full;
};

void receipt_release(struct receipt *receipt);

struct batch *batch_new(void);
/* Makes room for so much text in all. */
void batch_reserve(struct batch *batch, size_t bytes);
struct receipt batch_empty(struct batch *batch);
void batch_free(struct batch *batch);

struct sink {
	struct batch *batch;
	struct file_part *part;
	int64_t first; /* the batch's line for the start of the window */
	int64_t line;  /* the current one; what is said of any before `floor` is dropped */
	int64_t floor;
};

/* Counts a message and passes it on. */
void report_say(struct ingest_report *report, enum severity severity, const char *fmt, ...)
	__attribute__((format(printf, 3, 4)));
