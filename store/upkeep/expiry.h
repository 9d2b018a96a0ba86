/*
 * Decides which lines have expired by some time, for `forget --before` and `seal --before` alike.
 * A line goes by its own time. The exception is a job's own file, which goes whole, when the job
 * does. Those files are judged once, at the start, as forgetting takes the jobs' records away.
 */
#pragma once

#include "db/catalog/lookup.h"
#include "query/lineset.h"

/*
 * The plan of what expires. It names files and serials but no line's number, so it stays right when
 * the store grows or is compacted.
 */
struct expiry {
	int64_t before;
	uint64_t next_serial; /* the lines that came after the plan was made stay */
	int64_t reread_time;  /* of the store, then */
	VEC(struct job_file {
		uint32_t source, file;
		bool expires;
	}) job_files;                 /* in order */
	struct id_list empty_sources; /* jobs' files without a line that expire, in rising order */
};

void expiry_release(struct expiry *expiry);
/* `out` starts as zero. Can be cancelled. */
int expiry_plan(const struct snapshot *snapshot, int64_t before, struct expiry *out,
		struct error *err);

/* Gives the live lines of the scan's segment that expire. Can be cancelled. */
int expiry_lines(const struct expiry *expiry, struct scan *scan, struct lineset *out,
		 struct error *err);

/* The sources that never expire, as none of their lines has a time and they are no job's. */
struct untimed_sources {
	uint64_t sources, lines;
};

int expiry_count_untimed(const struct expiry *expiry, const struct snapshot *snapshot,
			 struct untimed_sources *out, struct error *err);
