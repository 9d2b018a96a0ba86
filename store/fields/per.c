/* Each thread sums up one segment by its columns' codes, and adds that to the result by name. */
#include "fields/per.h"

#include <pthread.h>

#include "base/cancel.h"
#include "base/hostlist.h"
#include "base/parallel_for.h"
#include "db/segment/line_stamps.h"

/* A line that repeats both names gives each of its numbers to each of its groups. */
enum { MOST_PAIRS = 1 << 22, NUMBERS_AT_ONCE = 256 };

struct per_run {
	const struct selection *selection;
	struct per_key by;
	struct wanted_field names[FIELDS_AT_ONCE]; /* the field that is summed up comes first */
	size_t name_count;
	struct tally *tally; /* one of these two */
	struct grouped_stats *stats;
	pthread_mutex_t lock; /* of that */
	struct per_worker {
		struct scan scan;
		struct field_reader *reader;
	} workers[PARALLEL_THREADS];
};

/* What is added to one group: a row, or numbers. */
struct per_share {
	const struct per_run *run;
	struct tally_row row;
	const struct number *numbers;
	size_t count;
};

static int add_share(struct slice name, void *context, struct error *err)
{
	const struct per_share *s = context;

	return s->run->tally ? tally_add(s->run->tally, name, s->row, err)
			     : grouped_stats_add(s->run->stats, name, s->numbers, s->count, err);
}

static int add_to_group(struct per_share *share, struct slice name, struct error *err)
{
	const struct builtin_key *key = share->run->by.key;

	if (key && key->has_lists && host_is_list(name) &&
	    hostlist_count(name, &(size_t){ 0 }, &(struct error){ 0 }) >= 0)
		return hostlist_each(name, add_share, share, err);
	return add_share(name, share, err);
}

static int count_lines(struct per_run *run, struct scan *scan, const struct lineset *set,
		       const struct field_column *groups, struct error *err)
{
	uint32_t count = intern_count(&groups->values);
	AUTO_FREE struct tally_row *rows = xrealloc(NULL, count + 1, sizeof(*rows));
	bool has_times = run->by.key || run->by.field.len;
	int64_t time = TIME_NONE;
	int status = 0;

	for (uint32_t code = 0; code < count; code++)
		rows[code] = TALLY_NOTHING;
	for (size_t i = 0; i < groups->lines.len; i++) {
		if (!lineset_has(set, groups->lines.at[i]))
			continue;
		if (has_times)
			TRY(scan_time(scan, groups->lines.at[i], &time, err));
		tally_row_add(&rows[groups->codes.at[i]], (struct tally_row){ 1, time, time });
	}
	TRY(cancel_lock(&run->lock, err));
	for (uint32_t code = 0; code < count && status >= 0; code++)
		if (rows[code].count)
			status = add_to_group(&(struct per_share){ run, rows[code] },
					      intern_text(&groups->values, code), err);
	pthread_mutex_unlock(&run->lock);
	return status;
}

/* For each code of the groups' column, the codes of the numbers that its lines have. */
struct value_lists {
	uint32_t *ends; /* of each list in `values` */
	uint32_t *values;
};

static void value_lists_release(struct value_lists *lists)
{
	free(lists->ends);
	free(lists->values);
}

/* Moves each list's end past its values, and writes those if there is room for them yet. */
static uint64_t pair_up(const struct field_column *groups, const struct field_column *field,
			const struct lineset *set, uint32_t *ends, uint32_t *values)
{
	const uint16_t *lines = field->lines.at;
	uint64_t pairs = 0;
	size_t start = 0;

	for (size_t i = 0; i < groups->lines.len && pairs <= MOST_PAIRS; i++) {
		uint32_t line = groups->lines.at[i];

		if (!lineset_has(set, line))
			continue;
		while (start < field->lines.len && lines[start] < line)
			start++;
		for (size_t k = start; k < field->lines.len && lines[k] == line; k++, pairs++) {
			uint32_t at = ends[groups->codes.at[i]]++;

			if (values)
				values[at] = field->codes.at[k];
		}
	}
	return pairs;
}

static int add_list(struct per_run *run, struct slice name, const struct field_column *field,
		    const uint32_t *codes, size_t count, struct error *err)
{
	struct number numbers[NUMBERS_AT_ONCE];
	struct per_share share = { run, .numbers = numbers };

	for (size_t i = 0; i < count; i++) {
		numbers[share.count++] = field_column_number(field, codes[i]);
		if (share.count < NUMBERS_AT_ONCE && i + 1 < count)
			continue;
		TRY(cancel_lock(&run->lock, err));

		int status = add_to_group(&share, name, err);

		pthread_mutex_unlock(&run->lock);
		TRY(status);
		share.count = 0;
	}
	return 0;
}

static int add_numbers(struct per_run *run, const struct lineset *set,
		       const struct field_column *groups, const struct field_column *field,
		       struct error *err)
{
	uint32_t count = intern_count(&groups->values);
	AUTO(value_lists_release)
	struct value_lists lists = { xcalloc(count + 1, sizeof(uint32_t)) };
	uint64_t pairs = pair_up(groups, field, set, lists.ends + 1, NULL);

	if (pairs > MOST_PAIRS)
		return error_set(
			err, E2BIG,
			"lines repeat both \"%.*s\" and the key so often that they make over "
			"%d pairs; leave those lines out",
			FMT(run->names[0].name), MOST_PAIRS);
	for (uint32_t code = 0; code < count; code++)
		lists.ends[code + 1] += lists.ends[code];
	lists.values = xcalloc(pairs + 1, sizeof(*lists.values));
	pair_up(groups, field, set, lists.ends, lists.values);
	for (uint32_t code = 0, start = 0; code < count; start = lists.ends[code++])
		TRY(add_list(run, intern_text(&groups->values, code), field, lists.values + start,
			     lists.ends[code] - start, err));
	return 0;
}

static int group_span(void *context, unsigned member, size_t span, struct error *err)
{
	struct per_run *run = context;
	struct per_worker *w = &run->workers[member];
	AUTO_FIELD_COLUMNS columns = { 0 };
	size_t last = run->stats ? 1 : 0;
	struct lineset set;

	if (!w->reader) {
		w->scan.snapshot = run->selection->snapshot;
		w->reader = field_reader_new(w->scan.snapshot, run->names, run->name_count);
	}
	TRY(selection_span(run->selection, span, &w->scan, &set, err));
	TRY(field_reader_get(w->reader, &w->scan, &set, &columns, err));
	if (run->stats && !columns.at[0]->lines.len)
		return 0;
	if (run->by.key)
		TRY(builtin_key_column(run->by.key, &w->scan, &set, &columns.at[last], err));
	return run->stats ? add_numbers(run, &set, columns.at[last], columns.at[0], err)
			  : count_lines(run, &w->scan, &set, columns.at[last], err);
}

static int group_spans(struct per_run *run, struct error *err)
{
	if (!run->by.key)
		run->names[run->name_count++].name = run->by.field;
	pthread_mutex_init(&run->lock, NULL);

	int status = parallel_for(0, run->selection->spans.len, group_span, run, err);

	for (struct per_worker *w = run->workers; w < run->workers + PARALLEL_THREADS; w++) {
		if (w->reader)
			field_reader_free(w->reader);
		scan_release(&w->scan);
	}
	pthread_mutex_destroy(&run->lock);
	return status;
}

int per_count_lines(const struct selection *selection, struct per_key by, struct tally *out,
		    struct error *err)
{
	return group_spans(&(struct per_run){ selection, by, .tally = out }, err);
}

int per_add_numbers(const struct selection *selection, struct per_key by, struct slice field,
		    struct grouped_stats *out, struct error *err)
{
	return group_spans(&(struct per_run){ selection, by, { { field, true } }, 1, .stats = out },
			   err);
}

enum { STRETCHES = 32, STRETCH_LINES = 128 }; /* neighbouring lines are cheaper to read */

/* It goes by serials, so the sample is the same however the lines lie in segments and stores. */
static int thin_out(struct scan *scan, struct lineset *set, uint64_t one_in, struct error *err)
{
	struct lineset kept;

	lineset_none(&kept, scan->segment);
	for (struct range run = { lineset_next(set, 0) }; run.start < scan->segment->lines;
	     run.start = lineset_next(set, run.end)) {
		uint64_t serial;

		run.end = scan->segment->lines;
		TRY(lines_in_sequence(scan->snapshot->store, scan->segment, &run, &serial, err));
		run.end = MIN(run.end,
			      run.start + STRETCH_LINES - (uint32_t)(serial % STRETCH_LINES));
		if (!(serial / STRETCH_LINES % one_in))
			lineset_add_range(&kept, run.start, run.end);
	}
	return lineset_keep(set, &kept);
}

int per_sample(const struct selection *selection, struct selection **out, struct error *err)
{
	uint64_t one_in = selection->total.lines_end / STRETCHES / STRETCH_LINES | 1;
	AUTO_DROP struct selection *sample = selection_new(selection->snapshot);
	AUTO_SCAN scan = { selection->snapshot };
	struct lineset set;

	for (size_t span = 0; span < selection->spans.len; span++) {
		TRY(selection_span(selection, span, &scan, &set, err));

		int any = thin_out(&scan, &set, one_in, err);

		TRY(any > 0 ? selection_add_span(sample, &scan, &set, err) : any);
	}
	*out = TAKE(sample);
	return 0;
}
