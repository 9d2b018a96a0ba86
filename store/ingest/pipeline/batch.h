/* What the stages of the pipeline hand to each other: a batch of lines, in parts by file. */
#pragma once

#include "base/intern.h"
#include "base/sorter.h"
#include "db/segment/stored_line.h"
#include "ingest/ingest.h"
#include "ingest/pipeline/feed.h"

/* The lines of a batch that come from one feed. There may be none. */
struct file_part {
	struct feed *feed;
	uint32_t start, count;
	uint64_t number;         /* of the first line, in the source */
	uint64_t file_line;      /* and in the file */
	struct reach reach;      /* after the last */
	struct file_times times; /* likewise */
	uint32_t new_hosts;      /* how many of the batch's had come up by then */
	bool ends_in_tail;       /* its last line was written without an LF */
	bool last;
	/* Of a file that a rebuild keeps: the lines that got the times of their samples. */
	struct {
		uint64_t lines;
		int64_t first, last;
	} dated;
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
	uint32_t head_len : 24, zone : 8; /* the zone is as in its stamp */
	uint8_t stamp_kind, host_kind, level;
	bool host_is_subject : 1, is_timeless : 1;
};

struct batch {
	/*
	 * What a worker is to read into the batch: part of a file on disk, or lines of a store.
	 * Both may be NULL.
	 */
	struct file_range *range;
	struct deferred_lines *deferred;
	size_t deferred_bytes; /* about how much text those have */
	struct buf deferred_text;
	struct buf text; /* it moves only while there are no lines */
	struct slice *lines;
	struct line_info *infos; /* only where plan_records_infos() */
	struct parsed_line *parsed;
	struct stored_line *was;   /* in a rebuild, what each line was before; or NULL */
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

/* The part that a line of this number goes to: the last, if it goes on so, or else a new one. */
struct file_part *batch_part(struct batch *batch, struct feed *feed, uint64_t number,
			     const struct reach *reach);

/* Lines that lie after those of a batch, for the reader of their file's records. */
struct offer {
	uint32_t count;
	uint64_t old; /* how many from the first on are stored already, and only give context */
	uint64_t first_number;   /* in the source */
	bool last;               /* no line follows in the file */
	bool stuck;              /* there is no room for more */
	struct lookahead *ahead; /* or NULL */
};

/*
 * Shows the lines to the reader, and returns how many it is done with. The caller takes those into
 * the batch's last part.
 */
uint32_t batch_offer(struct batch *batch, struct file_part *part, const struct offer *offer);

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
