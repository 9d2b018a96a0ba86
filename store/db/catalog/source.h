/* The sources of a store, numbered from 0, and the files that each was read from. */
#pragma once

#include "db/segment/segment_reader.h"

struct source {
	uint32_t id;
	char *name;
	char *identity;      /* see struct input */
	char *format;        /* of its latest file */
	VEC(uint32_t) files; /* the store's number for each, in the order that they came */
	struct buf tag; /* the key of the job whose output it is, while it has no line to say so */
	uint64_t lines; /* the last line number given */
	uint64_t live_lines; /* among several stores, with their copies: see source_totals.h */
	uint64_t first_line, last_line; /* by the store's numbers, its lines lie between these */
	int64_t batch_time;             /* of its latest change */
	bool forgotten; /* nothing finds it, and compaction takes its name and files */
	bool expired;   /* it is a job's empty file, and has gone with the job */
	/* Among several stores, the one whose records `files` refers to; else NULL. */
	const struct snapshot *home;
};

/*
 * Whether listings show the source. They do not if it is forgotten or all its lines have expired.
 * An empty file is shown until it expires.
 */
static inline bool source_is_listed(const struct source *source)
{
	return !source->forgotten && (source->live_lines || (!source->lines && !source->expired));
}

void source_release(struct source *source);
#define AUTO_SOURCE AUTO(source_release) struct source
void source_encode(struct buf *out, const struct source *source);

/*
 * Each finds a source, and replaces `out`, which starts as zero. All but source_get() give -ENOENT
 * if there is none.
 */
int source_get(const struct snapshot *snapshot, uint32_t id, struct source *out, struct error *err);
int source_named(const struct snapshot *snapshot, struct slice name, struct source *out,
		 struct error *err);
int source_identified(const struct snapshot *snapshot, const char *identity, struct source *out,
		      struct error *err);
int source_tagged(const struct snapshot *snapshot, struct slice tag, struct source *out,
		  struct error *err);
/* Gives 1 and the latest source, other than `except`, that its own store knows by this key; or 0.
 */
int source_with_key(const struct snapshot *snapshot, enum lookup_kind kind, struct slice key,
		    uint32_t except, uint32_t *out, struct error *err);

/* Sets `out` to its name. That never changes, so later lines of the source move no mtime. */
int source_name(const struct snapshot *snapshot, uint32_t id, struct buf *out, struct error *err);

/* What the next line of a file takes from those before it. */
struct carry {
	uint32_t seconds, nanos; /* 0 before the first time */
	uint32_t host;
	int32_t year;         /* the year that a log without years has reached; or 0 */
	uint32_t year_second; /* and the seconds into that year, as if it were a leap year */
};

/* What is known of a file's times, up to some line. */
struct file_times {
	struct carry carry;
	uint64_t untimed; /* lines with no time of their own */
	bool last_untimed;
	int64_t first, last;
};

/* How much of one file is stored, and how to know that file again under any name. */
struct source_file {
	uint64_t first_line_hash;
	uint64_t inode;                 /* as in struct input */
	uint64_t version;               /* of the input when it was read to its end, or 0 */
	uint64_t lines, bytes, hash;    /* of its lines that ended in LF */
	uint64_t tail_bytes, tail_hash; /* a last line that did not; the hash covers all */
	uint64_t tail_line;             /* the store's number for that line, or NO_LINE */
	uint64_t tail_number;           /* and the source's */
	struct file_times times;
	bool may_repeat; /* it repeats stored lines, and what it gains may do so too */
	char format[16]; /* the name of the reader that its last lines were read with */
};

#define NO_LINE UINT64_MAX

/* Whether the store still has the line that a longer file would replace. */
static inline bool source_file_has_tail(const struct snapshot *snapshot,
					const struct source_file *file)
{
	return file->tail_bytes && file->tail_line != NO_LINE &&
	       !snapshot_death(snapshot, file->tail_line);
}

void source_file_encode(struct buf *out, const struct source_file *file);
/* Among several stores, its `tail_line` and its carry's host are by its own store's numbers. */
int source_file_get(const struct snapshot *snapshot, const struct source *source, uint32_t index,
		    struct source_file *out, struct error *err);

/*
 * Finds the line with this number in its source, searching back from the extent `from` through that
 * source's extents. Returns its place in the scan's segment, or `otherwise`. That is how
 * facts/live_part.c finds a sample's line.
 */
uint32_t scan_line_numbered(const struct scan *scan, const struct extent *from, uint64_t number,
			    uint32_t otherwise);

/* Calls visit() for each extent of the source, dead lines too, until it returns other than 0. */
int source_extents(struct scan *scan, const struct source *source,
		   int (*visit)(struct scan *scan, const struct extent *extent, void *context,
				struct error *err),
		   void *context, struct error *err);

/* Appends a name so that it can be pasted into a shell after `--source`, which decodes %XX. */
void source_add_as_word(struct buf *out, struct slice name);
