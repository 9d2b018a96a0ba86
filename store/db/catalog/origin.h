/*
 * Where a file came from, and what the user said about it. With the file's text, this is all that
 * cannot be derived: a rebuild needs nothing else to read the file again.
 */
#pragma once

#include "db/catalog/source.h"

#define OWNER_UNKNOWN UINT32_MAX

/* It owns its strings. */
struct origin {
	char *path;      /* absolute, also through an archive; a pipe has only its name */
	char *file_name; /* as readers see it: without directories, rotation and compression */
	uint32_t uid, gid, mode; /* each may be OWNER_UNKNOWN for a file that format 1 stored */
	int64_t mtime;           /* in microseconds, when it was last read */
	struct buf options;      /* with the zone, as ingest/options.h encodes them */
	/*
	 * If this file was written over another file of its source, which is gone: that file's
	 * index plus 1. Otherwise 0.
	 */
	uint32_t overwrites;
	enum origin_gaps {
		ORIGIN_WHOLE,
		ORIGIN_GUESSED,    /* format 1 kept no zone and no mtime, so those may be wrong */
		ORIGIN_NO_OPTIONS, /* and it was read with options that could not be told */
	} gaps;
	/* These were settled on the machine that read it, by ingest/walk/file_status.h. */
	bool is_sites;  /* only the site's own accounts could write it */
	bool is_public; /* everyone could read it where it lay */
	char *moved_to; /* where it was seen last, if that is not `path`; or NULL */
	/* Its first lines, if they are not stored because an earlier dump had the same header. */
	struct buf header;
	/* Options that the user has given since, until a rebuild has read its lines with them. */
	struct buf new_options;
	/* For a binary journal: a recent place in it, as ingest/decode/journal.h gives it. */
	struct buf cursor;
};

/* The path at which the file was seen last. */
static inline const char *origin_place(const struct origin *origin)
{
	return origin->moved_to ? origin->moved_to : origin->path;
}

/* The latest options that the user gave for the file. */
static inline struct slice origin_options(const struct origin *origin)
{
	return buf_slice(origin->new_options.len ? &origin->new_options : &origin->options);
}

void origin_release(struct origin *origin);
#define AUTO_ORIGIN AUTO(origin_release) struct origin
void origin_copy(struct origin *to, const struct origin *from);
void origin_encode(struct buf *out, const struct origin *origin);
/* Reads the origin of one of the source's files. Replaces `out`, which starts as zero. */
int origin_get(const struct snapshot *snapshot, const struct source *source, uint32_t index,
	       struct origin *out, struct error *err);
