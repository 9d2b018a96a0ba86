#include "metrics/names.h"

#include <inttypes.h>

#include "base/cancel.h"
#include "base/sorter.h"
#include "db/snapshot/cached.h"
#include "metrics/derived_inputs.h"

enum { ID_BYTES = 4, LENGTH_BYTES = 4 };

struct name_collector {
	struct metric_names *names;
	struct interner metrics;  /* as put_metric() writes them */
	VEC(uint32_t) canonicals; /* for each of those */
	struct buf metric;
	struct sorter *runs; /* by canonical name and the run's */
};

static void building_release(struct name_collector *b)
{
	intern_release(&b->metrics);
	vec_release(&b->canonicals);
	buf_release(&b->metric);
	sorter_free(b->runs);
}

static void names_free(void *object)
{
	struct metric_names *names = object;

	intern_release(&names->canonical);
	intern_release(&names->written);
	vec_release(&names->meanings);
	vec_release(&names->ends);
	spool_release(&names->runs);
	free(names);
}

static uint32_t add_name(struct metric_names *names, struct metric metric)
{
	AUTO_QUANTITY q = { 0 };

	catalogue_identify(metric, &q);

	struct slice name = q.name.len ? buf_slice(&q.name) : metric.name;
	uint32_t canonical = intern(&names->canonical, name);
	uint32_t written = intern(&names->written, metric.name);

	if (written == names->meanings.len)
		vec_push(&names->meanings, canonical);
	else if (slice_compare(name, intern_text(&names->canonical, names->meanings.at[written])) <
		 0)
		names->meanings.at[written] = canonical;
	return canonical;
}

static uint32_t canonical_of(struct name_collector *b, const struct run *run, size_t index)
{
	struct metric metric = run_metric(run, index);

	b->metric.len = 0;
	put_metric(&b->metric, metric);

	uint32_t id = intern(&b->metrics, buf_slice(&b->metric));

	if (id == b->canonicals.len)
		vec_push(&b->canonicals, add_name(b->names, metric));
	return b->canonicals.at[id];
}

struct placed {
	uint32_t canonical, index;
};

static int compare_placed(const void *left, const void *right)
{
	const struct placed *a = left;
	const struct placed *b = right;

	return a->canonical != b->canonical ? COMPARE(a->canonical, b->canonical)
					    : COMPARE(a->index, b->index);
}

static void put_run_entry(struct buf *out, const struct run *run)
{
	put_text(out, slice_of(run->name));
	put_text(out, buf_slice(&run->format));
	put_text(out, buf_slice(&run->job.text));
	put_text(out, buf_slice(&run->host.text));
	put_int(out, run->batch_time);
}

static int add_run(const struct run *run, void *context, struct error *err)
{
	struct name_collector *b = context;
	AUTO_FREE VEC(struct placed) order = { 0 };
	AUTO_BUF key = { 0 };
	AUTO_BUF record = { 0 };

	for (uint32_t i = 0; i < run->stats.len; i++)
		if (run_metric(run, i).name.len && run_counts(run, run_metric(run, i)))
			vec_push(&order, (struct placed){ canonical_of(b, run, i), i });
	vec_sort(&order, compare_placed);
	vec_each(at, &order) {
		if (!record.len)
			put_run_entry(&record, run);
		put_metric(&record, run_metric(run, at->index));
		put_stats(&record, &run->stats.at[at->index]);
		if (at < vec_last(&order) && at[1].canonical == at->canonical)
			continue;
		put_fixed(&key, at->canonical, ID_BYTES);
		buf_adds(&key, run->name);
		TRY(sorter_add(b->runs, buf_slice(&key), buf_slice(&record), err));
		key.len = record.len = 0;
	}
	return 0;
}

static int build(struct metric_names *names, const struct snapshot *snapshot, struct error *err)
{
	AUTO(building_release)
	struct name_collector b = { names, .runs = sorter_new(SORTER_MEMORY) };
	struct slice key;
	struct slice record;
	int found;

	TRY(runs_each(snapshot, add_run, &b, err));
	while ((found = sorter_next(b.runs, &key, &record, err)) > 0) {
		if (get_fixed(&(struct wire){ key }, ID_BYTES) == names->ends.len)
			vec_push(&names->ends, 0);
		put_fixed(&names->runs.tail, record.len, LENGTH_BYTES);
		buf_add(&names->runs.tail, record);
		*vec_last(&names->ends) = spool_size(&names->runs);
		TRY(spool_drain(&names->runs, err));
	}
	return found;
}

int metric_names_of(const struct snapshot *snapshot, struct metric_names **out, struct error *err)
{
	AUTO_CACHED place = cached_in(snapshot, CACHED_METRIC_NAMES, "");
	AUTO_DROP struct metric_names *names = cached_get(&place);

	if (!names) {
		names = NEW(struct metric_names);
		shared_init(&names->shared, names_free);
		TRY(build(names, snapshot, err));
		/* Charged as if its spool were in memory, so that old ones do not fill the disk. */
		cached_put(
			&place, names,
			sizeof(*names) + 4 * names->written.text.cap +
				(names->runs.spilled ? SORTER_MEMORY : spool_cost(&names->runs)));
	}
	*out = TAKE(names);
	return 0;
}

static uint32_t find_canonical(const struct metric_names *names, struct slice name)
{
	uint32_t id = intern_find(&names->canonical, name);
	AUTO_QUANTITY q = { 0 };

	if (id != INTERN_NONE)
		return id;
	id = intern_find(&names->written, name);
	if (id != INTERN_NONE)
		return names->meanings.at[id];
	catalogue_identify((struct metric){ name }, &q);
	if (!q.known || formula_named(name) || q.pmu.len || q.modifiers.len)
		return INTERN_NONE;
	return intern_find(&names->canonical, buf_slice(&q.name));
}

int metric_names_find(const struct snapshot *snapshot, struct slice name, struct metric_names **out,
		      uint32_t *canonical, struct error *err)
{
	AUTO_DROP struct metric_names *names = NULL;
	MTIME_SKIM;

	TRY(metric_names_of(snapshot, &names, err));
	*canonical = find_canonical(names, name);
	*out = TAKE(names);
	return 0;
}

void named_run_release(struct named_run *run)
{
	vec_each(metric, &run->metrics)
		quantity_release(&metric->quantity);
	vec_release(&run->metrics);
}

void named_run_of(const struct run *run, struct slice canonical, struct named_run *out)
{
	*out = (struct named_run){ slice_of(run->name),       buf_slice(&run->format),
				   buf_slice(&run->job.text), buf_slice(&run->host.text),
				   .choice = run->choice,     .loaded = run };
	for (size_t i = 0; i < run->stats.len; i++) {
		struct named_metric named = { run_metric(run, i), .stats = run->stats.at[i] };

		catalogue_identify(named.metric, &named.quantity);
		if (run_counts(run, named.metric) &&
		    slice_eq(buf_slice(&named.quantity.name), canonical))
			vec_push(&out->metrics, named);
		else
			quantity_release(&named.quantity);
	}
}

static void get_run_record(struct wire *w, struct named_run *run)
{
	run->name = get_text(w);
	run->format = get_text(w);
	run->job = get_text(w);
	run->host = get_text(w);
	mtime_note_batch(get_int(w));
	while (w->in.len) {
		struct named_metric metric = { get_metric(w) };

		metric.stats = get_stats(w);
		catalogue_identify(metric.metric, &metric.quantity);
		vec_push(&run->metrics, metric);
	}
}

int named_runs_each(const struct metric_names *names, uint32_t canonical, named_run_visitor *visit,
		    void *context, struct error *err)
{
	AUTO_BUF record = { 0 };

	for (uint64_t at = canonical ? names->ends.at[canonical - 1] : 0;
	     at < names->ends.at[canonical];) {
		AUTO(named_run_release) struct named_run run = { 0 };
		char head[LENGTH_BYTES];

		TRY(cancel_check(err));
		TRY(spool_read(&names->runs, at, head, sizeof(head), err));

		size_t len = get_fixed(&(struct wire){ { head, sizeof(head) } }, LENGTH_BYTES);

		TRY(spool_read(&names->runs, at + sizeof(head), buf_room(&record, len), len, err));
		at += sizeof(head) + len;
		get_run_record(&(struct wire){ { record.at, len } }, &run);
		TRY(visit(&run, context, err));
	}
	return 0;
}
