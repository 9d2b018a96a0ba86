/* The stored lines that an input's may be repeats of. */
#pragma once

#include "ingest/source/likeness.h"

/* A source that the input is compared with. Only some of its files take part. */
struct partner {
	struct source source;
	VEC(bool) counts;        /* for each file: whether it takes part */
	struct source_file last; /* the last file that takes part */
	int64_t last_time;       /* of them all, or TIME_NONE */
	bool has_files;
};

void partner_release(struct partner *p);
/* With `needs_header`, only files count that have the input's first line. */
int partner_load(struct session *s, const struct incoming *a, uint32_t id, bool needs_header,
		 struct partner *out);

struct partner_line {
	struct slice text; /* without its LF */
	uint32_t seconds;
	bool is_tail; /* the last line of its last file, which had no LF there */
};

/* Where to start, or zeros. Some earlier lines may be visited too. */
struct partner_start {
	int64_t time;
	uint64_t number;
};

int partner_walk(struct session *s, const struct partner *p, struct partner_start start,
		 void (*visit)(void *context, const struct partner_line *line), void *context);

/* Adds the sources that have a line with this time and line_hash(), unless `ids` has them. */
int find_sources_with_line(struct session *s, uint32_t seconds, uint64_t hash, struct id_list *ids);
