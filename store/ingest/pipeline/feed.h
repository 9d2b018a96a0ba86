/*
 * A feed is one file while its lines go through the pipeline: its origin, the readers that it needs
 * and their state, and what its next line takes from the last. Ingest makes one from a file on disk
 * and a rebuild from a stored origin, and from there on the two read alike.
 *
 * Fields under "reading" belong to the thread that fills the batches, and those under "settling" or
 * "committing" to the worker that has that turn.
 */
#pragma once

#include "base/zone.h"
#include "db/catalog/origin.h"
#include "formats/reader.h"
#include "ingest/pipeline/file_keys.h"
#include "ingest/year/year_plan.h"

enum { HEAD_BYTES = 64 << 10 }; /* of a file's start, from which its format is told */

/* How far a file has been read; see struct source_file. */
struct reach {
	uint64_t lines, bytes, hash, tail_bytes, tail_hash, version;
};

struct known_file {
	struct source_file record;
	bool in_flight; /* so the record may be out of date */
};

/* The year time that a log without years has reached, or 0. */
static inline int64_t carry_year_time(const struct carry *carry)
{
	return carry->year * YEAR + carry->year_second;
}

/* A source that is being added to. Shared. */
struct target {
	struct shared shared;
	/* reading */
	uint64_t lines;
	VEC(struct known_file) files;
	int64_t years_end; /* the year time at which this ingest left a log without years; or 0 */
	/* committing; the id, name and identity never change */
	struct source source;
	bool has_lines; /* so source.first_line is set */
	/* settling */
	struct carry carry;
};

/* It is empty, and held for the caller. */
struct target *target_new(void);

/* Shared. */
struct feed {
	struct shared shared;
	struct target *target;
	uint32_t index; /* among the source's files */
	char *path;     /* for messages */
	struct origin origin;
	const struct zone *zone;
	char *pattern_path, *source_name;
	struct file_info info;
	struct reading_plan plan;
	void *parser_state, *recorder_state;
	size_t head_len;                 /* of the text that the plan was made from */
	uint64_t read_lines, read_bytes; /* what the recorder is done with */
	bool is_new;
	/*
	 * Empty, unless lines are left out because the store has them. Then it has a bit for each
	 * line of the file, which is set for those.
	 */
	VEC(uint64_t) left_out;
	/* In a rebuild: how far it had been read, and what becomes of the meanings of its lines. */
	struct reach stored_reach;
	bool is_kept;     /* they stay as they are, and no reader sees the lines */
	bool keeps_years; /* a time without a year takes the year that it had */
	bool is_changed;  /* each line counts as changed, even if its time, host and level stay */
	/* settling */
	struct file_times times;
	struct year_plan years; /* made before each stretch, by survey_years() */
	uint32_t had_time;      /* in a rebuild, the last time that a line had */
	uint32_t dated_time;    /* the last one whose year the text gave, or lines close to it */
	int64_t repeated_time;  /* the last one in an hour that the clocks went through twice */
	bool started;
	/* committing */
	struct source_file record;
	struct file_keys listed_keys;
	bool replaces_tail; /* its first line is the whole of the record's tail */
	bool kills_tail;    /* which the store still has */
	uint64_t warnings;
};

/* It has no readers yet. `path` names the file in messages. */
struct feed *feed_new(struct target *target, const struct origin *origin, const char *path);
/* For one that was made with NULL. */
void feed_set_target(struct feed *feed, struct target *target);
/*
 * Opens its readers, and first chooses them unless it has a plan. `head` is the file's first
 * HEAD_BYTES, or two lines if those are more. Without a target it leaves the recorder, whose facts
 * name the source, to a second call.
 */
void feed_open(struct feed *feed, struct slice head);

/* For a file that has been seen again, with the options that the feed was made with. */
void feed_set_origin(struct feed *feed, const struct origin *origin);
/* Another feed for the same file, with readers of its own that have seen nothing yet. */
struct feed *feed_twin(const struct feed *feed, struct slice head);
/* From a line's number among those that the pipeline gets to its number in the file. */
uint64_t feed_file_line(const struct feed *feed, uint64_t number);

/* Whether it is what a program printed, and no log that is kept in one format. */
static inline bool feed_is_output(const struct feed *feed)
{
	return feed->plan.parser && feed->plan.recorder;
}

static inline void feed_parse(const struct feed *feed, struct slice line, struct line_info *info,
			      struct sink *sink)
{
	plan_parse(&feed->plan, feed->parser_state, line, info, sink);
}

/* What patterns are tried on: the file's name in its directory. The caller frees it. */
char *origin_pattern_path(const struct origin *origin);
