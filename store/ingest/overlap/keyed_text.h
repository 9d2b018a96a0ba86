/* An input's lines as hashes, with what its reader makes of each. Nothing is stored. */
#pragma once

#include "ingest/pipeline/batch.h"
#include "text/journal_entry.h"

struct keyed_line {
	uint64_t hash;    /* line_hash() */
	uint32_t seconds; /* its own time; in a file of counters also an inherited one; or 0 */
	uint32_t key;     /* equal for lines that count as the same; see match.h */
	bool has_host : 1, ends_record : 1, is_blank : 1, is_comment : 1;
	bool is_hit : 1;    /* found in the source that is being compared */
	bool is_repeat : 1; /* found in some source, and so to be left out */
};

struct keyed_text {
	VEC(struct keyed_line) lines;
	uint64_t first_host; /* a hash, or 0 */
	int64_t near; /* set by the caller: a time without a year is the nearest to this second */
};

void keyed_text_release(struct keyed_text *text);

/* The hash of a line, with or without its LF. A journal entry is hashed by its cursor. */
static inline uint64_t line_hash(struct slice line)
{
	struct slice cursor = journal_entry_cursor(line);

	slice_chop(&line, S("\n"));
	return slice_hash(cursor.len ? cursor : line, 0);
}

/* Whether the file's format is that of a log, whatever else its lines may hold. */
static inline bool feed_is_log(const struct feed *feed)
{
	return reader_is_for_logs(feed->plan.format);
}

/* The time of one line of a log, or 0. */
uint32_t seconds_of_line(const struct feed *feed, struct slice line, int64_t near);

/* Replaces the lines by the first few of `head`. The feed's readers stay unused. */
void keyed_text_sample(struct keyed_text *out, const struct feed *feed, struct slice head);
/* The same for all of the input. Fails as input_read() does, but not at a cut. */
int keyed_text_read(struct keyed_text *out, const struct feed *feed, struct slice head,
		    struct input *in, struct error *problem);
