#include "metrics/run.h"

#include "base/mtime_inputs.h"
#include "db/catalog/source.h"
#include "facts/facts.h"
#include "metrics/rank_dirs.h"

void run_release(struct run *run)
{
	free(run->name);
	vec_release(&run->sources);
	shared_drop(run->share);
	buf_release(&run->format);
	buf_release(&run->host.text);
	buf_release(&run->job.text);
	intern_release(&run->metrics);
	vec_release(&run->stats);
	*run = (struct run){ 0 };
}

static bool has_format(const struct run *run, struct slice format)
{
	struct slice known;

	for (struct slice rest = buf_slice(&run->format); slice_next(&rest, ',', &known);)
		if (slice_eq(known, format))
			return true;
	return false;
}

void run_add_formats(struct run *run, struct slice formats)
{
	for (struct slice format; slice_next(&formats, ',', &format);) {
		if (has_format(run, format))
			continue;
		if (run->format.len)
			buf_addc(&run->format, ',');
		buf_add(&run->format, format);
	}
}

static int merge_fact(struct run *run, struct slice value, struct error *err)
{
	struct wire w = { value };

	run_add_formats(run, get_text(&w));
	sole_merge(&run->host, &w);
	sole_merge(&run->job, &w);
	while (w.in.len && !w.bad) {
		struct slice start = w.in;

		get_metric(&w);

		uint32_t id = intern(&run->metrics, slice_head(start, start.len - w.in.len));
		struct stats stats = get_stats(&w);

		if (id == run->stats.len)
			vec_push(&run->stats, stats);
		else
			stats_merge(&run->stats.at[id], &stats);
	}
	return w.bad ? error_set(err, EIO,
				 "the store is damaged: a run's statistics are unreadable")
		     : 0;
}

static int add_source(const struct snapshot *snapshot, const struct source *source, struct run *run,
		      struct error *err)
{
	AUTO_BUF key = { 0 };

	put_run_key(&key, source->id);

	AUTO(facts_close_p)
	struct facts *facts = facts_open(snapshot, FACT_RUN, buf_slice(&key), buf_slice(&key));
	struct fact fact;
	int found;

	run->batch_time = MAX(run->batch_time, source->batch_time);
	vec_push(&run->sources, source->id);
	while ((found = facts_next(facts, &fact, err)) > 0)
		TRY(merge_fact(run, fact.value, err));
	return found;
}

static int load(const struct snapshot *snapshot, const struct source *source, struct run *out,
		struct error *err)
{
	run_release(out);
	out->name = xstrdup(source->name);
	TRY(add_source(snapshot, source, out, err));
	if (!out->stats.len)
		return error_set(err, ENOENT, "no counters were found in %s, which was read as %s",
				 source->name, source->format);
	return 0;
}

static int load_directory(const struct snapshot *snapshot, const struct rank_dir *dir,
			  struct run *out, struct error *err)
{
	AUTO_SOURCE source = { 0 };

	if (!dir->name)
		return run_of_source(snapshot, dir->sources.at[0], out, err);
	run_release(out);
	out->name = xstrdup(dir->name);
	out->batch_time = dir->name_time;
	mtime_note_batch(dir->name_time);
	vec_each(id, &dir->sources) {
		TRY(source_get(snapshot, *id, &source, err));
		TRY(add_source(snapshot, &source, out, err));
	}
	return 0;
}

int run_named(const struct snapshot *snapshot, struct slice name, struct run *out,
	      struct error *err)
{
	AUTO_DROP struct rank_dirs *dirs = NULL;
	AUTO_SOURCE source = { 0 };
	int status = source_named(snapshot, name, &source, err);

	if (status != -ENOENT)
		return status < 0 ? status : load(snapshot, &source, out, err);
	TRY(rank_dirs_of(snapshot, &dirs, err));

	const struct rank_dir *dir = rank_dir_named(dirs, name);

	if (!dir)
		return error_set(err, ENOENT, "no source is named \"%.*s\"", FMT(name));
	return load_directory(snapshot, dir, out, err);
}

int run_of_source(const struct snapshot *snapshot, uint32_t id, struct run *out, struct error *err)
{
	AUTO_SOURCE source = { 0 };

	TRY(source_get(snapshot, id, &source, err));
	return load(snapshot, &source, out, err);
}

int runs_each(const struct snapshot *snapshot,
	      int (*visit)(const struct run *run, void *context, struct error *err), void *context,
	      struct error *err)
{
	AUTO(facts_close_p) struct facts *facts = facts_open(snapshot, FACT_RUN, S(""), S(""));
	AUTO_DROP struct rank_dirs *dirs = NULL;
	AUTO_RUN run = { 0 };
	int64_t previous = -1;
	struct fact fact;
	int found;

	TRY(rank_dirs_of(snapshot, &dirs, err));
	while ((found = facts_next(facts, &fact, err)) > 0) {
		uint32_t source = (uint32_t)get_fixed(&(struct wire){ fact.key }, RUN_KEY_BYTES);
		const struct rank_dir *dir = rank_dir_holding(dirs, source);

		if (source == previous || (dir && source != dir->sources.at[0]))
			continue;
		previous = source;
		TRY(dir ? load_directory(snapshot, dir, &run, err)
			: run_of_source(snapshot, source, &run, err));
		TRY(visit(&run, context, err));
	}
	return found;
}

struct metric run_metric(const struct run *run, size_t index)
{
	return get_metric(&(struct wire){ intern_text(&run->metrics, (uint32_t)index) });
}

bool run_counts(const struct run *run, struct metric metric)
{
	AUTO_BUF part = { 0 };

	if (!(metric.flags & METRIC_TOTAL))
		return true;
	metric.flags &= ~(unsigned)METRIC_TOTAL;
	put_metric(&part, metric);
	return intern_find(&run->metrics, buf_slice(&part)) == INTERN_NONE;
}

struct run_size run_size(const struct run *run)
{
	struct run_size size = { 0 };

	for (size_t i = 0; i < run->stats.len; i++) {
		if (run_counts(run, run_metric(run, i))) {
			size.metrics++;
			size.values += run->stats.at[i].count + run->stats.at[i].missing;
			size.missing += run->stats.at[i].missing;
		}
	}
	return size;
}
