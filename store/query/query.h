/*
 * store/query/ finds and counts lines. A query is a shared, immutable description of a set of
 * lines, such as "has this token", and NULL stands for all lines. Making one reads no line. Each
 * kind is a query_type in a file of its own, and query_and(), query_or() and query_not() combine
 * them.
 *
 * selection_run() (selection.h) answers a query one segment at a time. It starts from a bitmap of
 * all the segment's lines (lineset.h), and each part of the query clears the bits of those that
 * fail it, the cheapest part first: indexes before columns, and columns before text. The live lines
 * that remain are kept as a selection. Views read those lines, or have them counted by host, day
 * and so on (group_counts.h) or by word (word_counts.h).
 */
#pragma once

#include "db/catalog/source.h"
#include "db/index/index.h"
#include "query/lineset.h"
#include "text/match.h"

/* The planner runs the cheaper parts of an AND first, and later ones see only what is left. */
enum query_cost { COST_EXTENTS, COST_INDEX, COST_COLUMN, COST_STRINGS, COST_TEXT, COST_REGEX };

struct query {
	struct shared shared;
	const struct query_type *type;
	enum query_cost cost;
	bool unsettled;  /* a later batch may change its answer for lines that are stored already */
	bool is_derived; /* it goes by what readers made of the lines, which a rebuild may change */
	struct buf text; /* what it looks for, if that is text */
};

struct query_type {
	/* Optional state for one run. Whatever start() leaves in *state goes to stop(). */
	int (*start)(const struct query *query, const struct snapshot *snapshot, void **state,
		     struct error *err);
	void (*stop)(void *state);
	/*
	 * Narrows `set`, which is not empty, to the lines of the scan's segment that match.
	 * Segments come in order. Returns 1, or 0 if none is left, and then `set` may hold
	 * anything.
	 */
	int (*keep)(const struct query *query, void *state, struct scan *scan, struct lineset *set,
		    struct error *err);
	/* Optional: frees what the query owns beside its text. */
	void (*release)(struct query *query);
	/* Optional, for COST_INDEX: whether in this snapshot it costs as much as COST_COLUMN. */
	bool (*reads_columns)(const void *state);
	/*
	 * Optional, for COST_INDEX: keeps, of a bit for each page, those that its indexes allow. An
	 * AND asks all its parts before any of them reads a page.
	 */
	int (*keep_pages)(const struct query *query, void *state, struct scan *scan,
			  uint64_t *pages, struct error *err);
	/* Optional: removes segments that cannot match, without reading them (db/index/index.h). */
	void (*keep_segments)(const struct query *query, const struct snapshot *snapshot,
			      struct segment_set *set);
};

/* For query types: a zeroed object of `size` bytes that starts with a struct query. */
void *query_new(const struct query_type *type, enum query_cost cost, size_t size);
/* The same with a copy of `text`. */
void *query_new_text(const struct query_type *type, enum query_cost cost, size_t size,
		     struct slice text);

static inline struct slice query_text(const struct query *query)
{
	return buf_slice(&query->text);
}

/* These take over the caller's holds. Only query_and() takes NULL. */
struct query *query_and(struct query *a, struct query *b);
struct query *query_or(struct query *a, struct query *b);
struct query *query_not(struct query *query);

/* As keep_segments() above, for any query. */
void query_keep_segments(const struct query *query, const struct snapshot *snapshot,
			 struct segment_set *set);

/* One run of a query, on one thread. It starts when it first has a segment to look at. */
struct search {
	const struct query *query;
	void *state;
	bool started;
};

void search_release(struct search *search);
/* As keep() in struct query_type. */
int search_keep(struct search *search, struct scan *scan, struct lineset *set, struct error *err);

/* Lines with one token, which is folded already. */
struct query *query_token(struct slice token);
/* Lines where the text stands, in any case. It is not empty. */
struct query *query_phrase(struct slice text, enum match_kind kind);
/* The lines of the source with this name, or -ENOENT. */
int query_source(const struct snapshot *snapshot, struct slice name, struct query **out,
		 struct error *err);

/* Lines of one segment, by the store's number for the first. */
struct line_range {
	uint64_t first;
	uint32_t count;
};

/* By their first lines, for qsort(). */
int line_range_compare(const void *a, const void *b);

/* The ranges may overlap and come in any order. Takes over the array. */
struct query *query_listed_lines(struct line_range *ranges, size_t count);
