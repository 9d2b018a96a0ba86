/* Queries and tallies on the columns of a real store, against the lines that went into it. */
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>

#include "ingest/ingest.h"
#include "query/group_counts.h"
#include "query/host_query.h"

enum { LINES = 5000, HOSTS = 5, START = 1700000000, STEPS = 400, STEP = MICROS / 4, BUCKETS = 7 };

static struct error err;
static struct store *store;
static struct snapshot *snapshot;

static struct event {
	uint32_t host; /* the store's number, as they first appear in order */
	int64_t time;
	enum level level;
} events[LINES];

static int64_t time_at(uint64_t step)
{
	return (int64_t)START * MICROS + (int64_t)step * STEP;
}

static void say(UNUSED void *context, enum severity severity, const char *message)
{
	ck_assert_msg(severity == SEVERITY_NOTICE, "%s", message);
}

static void open_store(void)
{
	AUTO_FREE char *file = xprintf("%s/ras.log", unit_directory());
	AUTO_FREE char *path = xprintf("%s/store", unit_directory());
	struct ingest_options options = { .threads = 1, .batch_bytes = 100000 };
	struct ingest_report report = { .say = say };
	FILE *out = fopen(file, "we");

	ck_assert(out);
	for (uint32_t i = 0; i < LINES; i++) {
		struct event *e = &events[i];

		e->host = 1 + (i < HOSTS ? i : (uint32_t)unit_random(HOSTS));
		e->time = time_at(i * STEPS / LINES + unit_random(8));
		e->level = unit_random(3) ? LEVEL_INFO : LEVEL_FATAL;
		fprintf(out,
			"- %" PRId64
			" 2023.11.14 n%u 2023-11-14-00.00.00.%06d - RAS KERNEL %s up\n",
			e->time / MICROS, e->host, (int)(e->time % MICROS),
			e->level == LEVEL_INFO ? "INFO" : "FATAL");
	}
	ck_assert(!fclose(out));
	must(store_open(path, &(struct store_options){ .write = true, .create = true }, &store,
			&err));
	must(ingest_run(store, &file, 1, &options, &report, &err));
	must(store_snapshot(store, &snapshot, &err));
	ck_assert_uint_gt(snapshot->segments.len, 2);
}

static bool is_within(const struct event *e, const struct host_interval *all, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (all[i].host == e->host && all[i].interval.first <= e->time &&
		    e->time <= all[i].interval.last)
			return true;
	return false;
}

/* Runs a query for random intervals, or for all lines, and says which events it should hold. */
static struct selection *select_some(bool *selected)
{
	size_t count = unit_random(12);
	struct host_interval *intervals = xcalloc(count + 1, sizeof(*intervals));
	bool all = !unit_random(3);
	struct selection *selection;

	for (size_t i = 0; i < count; i++)
		intervals[i] = (struct host_interval){ 1 + (uint32_t)unit_random(HOSTS),
						       { time_at(unit_random(STEPS)),
							 time_at(unit_random(STEPS)) } };
	for (size_t i = 0; i < LINES; i++)
		selected[i] = all || is_within(&events[i], intervals, count);

	AUTO_DROP struct query *query = query_host_intervals(intervals, count);

	must(selection_run(all ? NULL : query, snapshot, NULL, &selection, &err));
	return selection;
}

static void check_total(const struct selection *selection, const bool *selected)
{
	struct group_count expected = { 0, TIME_NONE, TIME_NONE };
	struct group_count total;

	for (size_t i = 0; i < LINES; i++) {
		expected.lines += selected[i];
		time_span_add(&expected.first, &expected.last,
			      selected[i] ? events[i].time : TIME_NONE);
	}
	must(group_counts_total(selection, &total, &err));
	ck_assert_mem_eq(&total, &expected, sizeof(total));
}

static void check_histogram(const struct selection *selection, const bool *selected)
{
	struct time_buckets buckets = { START - 20 + (int64_t)unit_random(40),
					1 + (int64_t)unit_random(70), BUCKETS };
	AUTO_GROUP_COUNTS groups = { GROUP_BY_HOST, buckets };
	uint64_t expected[BUCKETS][LEVEL_COUNT] = { 0 };

	must(group_counts_run(&groups, selection, &err));
	for (size_t i = 0; i < LINES; i++) {
		int64_t bucket = floor_div(events[i].time / MICROS - buckets.start, buckets.width);

		if (bucket >= 0 && bucket < BUCKETS)
			expected[bucket][events[i].level] += selected[i];
		groups.hosts.at[events[i].host].lines -= selected[i];
	}
	ck_assert(!memcmp(groups.histogram, expected, sizeof(expected)));
	vec_each(row, &groups.hosts)
		ck_assert_uint_eq(row->lines, 0);
}

START_TEST(hosts_in_their_intervals_are_selected_and_tallied)
{
	bool selected[LINES];

	open_store();
	for (int round = 0; round < 200; round++) {
		AUTO_DROP struct selection *selection = select_some(selected);

		check_total(selection, selected);
		check_histogram(selection, selected);
	}
	shared_drop(snapshot);
	store_close(store);
}

void unit_add(TCase *tests)
{
	tcase_add_test(tests, hosts_in_their_intervals_are_selected_and_tallied);
}
