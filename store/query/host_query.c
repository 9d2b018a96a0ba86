#include "query/host_query.h"

#include "db/segment/host_index.h"

struct host_query {
	struct query query;
	struct buf runs; /* of hosts; small, as directories keep their queries */
};

static int host_start(const struct query *query, const struct snapshot *snapshot, void **state,
		      UNUSED struct error *err)
{
	struct wire runs = { buf_slice(&((const struct host_query *)query)->runs) };
	uint32_t count = intern_count(&snapshot->hosts->names);
	struct host_marks *marks = NEW(struct host_marks);

	marks->wanted = xcalloc(count, 1);
	for (struct range run = { 0 }; get_run(&runs, &run, UINT32_MAX) && run.start < count;)
		memset(marks->wanted + run.start, 1, MIN(run.end, count) - run.start);
	*state = marks;
	return 0;
}

static void host_stop(void *state)
{
	host_marks_release(state);
	free(state);
}

static int host_keep_pages(UNUSED const struct query *query, void *state, struct scan *scan,
			   uint64_t *pages, struct error *err)
{
	return scan_host_pages(scan, state, pages, err);
}

static int host_keep(UNUSED const struct query *query, void *state, struct scan *scan,
		     struct lineset *set, struct error *err)
{
	uint64_t pages = lineset_pages(set);
	bool any = false;

	TRY(scan_host_pages(scan, state, &pages, err));
	if (pages)
		lineset_keep_pages(set, pages);
	for (; pages; pages &= pages - 1) {
		uint32_t page = (uint32_t)__builtin_ctzll(pages);
		uint64_t hits[PAGE_WORDS] = { 0 };

		TRY(scan_match_hosts(scan, page, lineset_in_page(set, page), state, hits, err));
		any |= lineset_keep_bits(set, page, hits);
	}
	return any;
}

static void host_release(struct query *query)
{
	buf_release(&((struct host_query *)query)->runs);
}

struct query *query_hosts(const uint8_t *wanted, uint32_t count)
{
	static const struct query_type type = { host_start, host_stop, host_keep, host_release,
						.keep_pages = host_keep_pages };
	struct host_query *q = query_new(&type, COST_INDEX, sizeof(*q));
	uint32_t last_end = 0;

	q->query.is_derived = true;
	for (const uint8_t *at; (at = memchr(wanted + last_end, 1, count - last_end));) {
		struct range run = { (uint32_t)(at - wanted), (uint32_t)(at - wanted) };

		while (run.end < count && wanted[run.end])
			run.end++;
		put_run(&q->runs, &last_end, run);
	}
	return &q->query;
}

/* Checks line by line what the coarser queries on hosts and time have left. */
struct intervals_query {
	struct query query;
	struct host_intervals list; /* merged */
};

bool host_intervals_meet(const struct host_intervals *list, uint32_t host, struct interval interval)
{
	const struct host_interval *at = list->at;
	size_t found = partition_point(
		i, list->len,
		at[i].host < host || (at[i].host == host && at[i].interval.last < interval.first));

	return found < list->len && at[found].host == host && interval.first <= interval.last &&
	       at[found].interval.first <= interval.last;
}

static int intervals_keep(const struct query *query, UNUSED void *state, struct scan *scan,
			  struct lineset *set, struct error *err)
{
	lineset_each(line, set) {
		uint32_t host;
		int64_t time;

		TRY(scan_value(scan, COLUMN_HOST, line, &host, err));
		TRY(scan_time(scan, line, &time, err));
		if (!host_intervals_meet(&((const struct intervals_query *)query)->list, host,
					 (struct interval){ time, time }))
			lineset_remove(set, line);
	}
	return lineset_next(set, 0) < SEGMENT_LINES;
}

static void intervals_release(struct query *query)
{
	free(((struct intervals_query *)query)->list.at);
}

static int compare_intervals(const void *left, const void *right)
{
	const struct host_interval *a = left;
	const struct host_interval *b = right;

	return a->host == b->host ? COMPARE(a->interval.first, b->interval.first)
				  : COMPARE(a->host, b->host);
}

void host_intervals_merge(struct host_intervals *list)
{
	size_t kept = 0;

	vec_sort(list, compare_intervals);
	vec_each(next, list) {
		struct host_interval *last = kept ? &list->at[kept - 1] : NULL;

		if (last && last->host == next->host && next->interval.first <= last->interval.last)
			last->interval.last = MAX(last->interval.last, next->interval.last);
		else if (next->interval.first <= next->interval.last)
			list->at[kept++] = *next;
	}
	list->len = kept;
}

struct query *query_host_intervals(struct host_interval *intervals, size_t count)
{
	static const struct query_type type = { .keep = intervals_keep,
						.release = intervals_release };
	struct intervals_query *q = query_new(&type, COST_COLUMN, sizeof(*q));
	struct interval all = { INT64_MAX, INT64_MIN };

	q->query.is_derived = true;
	q->list = (struct host_intervals){ intervals, count, count };
	host_intervals_merge(&q->list);

	uint32_t hosts = q->list.len ? vec_last(&q->list)->host + 1 : 1;
	AUTO_FREE uint8_t *wanted = xcalloc(hosts, 1);

	vec_each(one, &q->list) {
		wanted[one->host] = 1;
		all.first = MIN(all.first, one->interval.first);
		all.last = MAX(all.last, one->interval.last);
	}
	return query_and(query_and(query_time(all), query_hosts(wanted, hosts)), &q->query);
}
