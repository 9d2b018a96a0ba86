#include "metrics/run.h"

#include "base/mtime_inputs.h"
#include "db/catalog/source.h"
#include "facts/facts.h"
#include "metrics/rank_dirs.h"
#include "metrics/values.h"

void run_release(struct run *run)
{
	free(run->name);
	vec_release(&run->sources);
	vec_release(&run->ranges);
	shared_drop(run->share);
	shared_drop(run->choice);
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

/* The sources that one name stands for, before any of their statistics are read. */
struct run_family {
	const struct snapshot *snapshot;
	struct run named;              /* has only its name, sources and batch time */
	struct source source;          /* the last of them */
	struct run_versions *versions; /* NULL if no source has several files */
};

static void family_release(struct run_family *f)
{
	run_release(&f->named);
	source_release(&f->source);
	shared_drop(TAKE(f->versions));
}

#define AUTO_FAMILY AUTO(family_release) struct run_family

/* Without a name, it is that of its one source. */
static int family_open(struct run_family *f, const char *name, const uint32_t *sources,
		       size_t count, struct error *err)
{
	bool has_history = false;

	family_release(f);
	for (size_t i = 0; i < count; i++) {
		TRY(source_get(f->snapshot, sources[i], &f->source, err));
		vec_push(&f->named.sources, sources[i]);
		f->named.batch_time = MAX(f->named.batch_time, f->source.batch_time);
		has_history |= f->source.files.len > 1;
	}
	f->named.name = xstrdup(name ? name : f->source.name);
	return has_history ? run_versions_of(f->snapshot, sources, count, &f->versions, err) : 0;
}

static int family_of_directory(struct run_family *f, const struct rank_dir *dir, struct error *err)
{
	TRY(family_open(f, dir->name, dir->sources.at, dir->sources.len, err));
	if (dir->name) {
		f->named.batch_time = MAX(f->named.batch_time, dir->name_time);
		mtime_note_batch(dir->name_time);
	}
	return 0;
}

static int family_named(struct run_family *f, struct slice name, struct error *err)
{
	AUTO_DROP struct rank_dirs *dirs = NULL;
	AUTO_SOURCE source = { 0 };
	int status = source_named(f->snapshot, name, &source, err);

	if (status != -ENOENT)
		return status < 0 ? status : family_open(f, NULL, &source.id, 1, err);
	TRY(rank_dirs_of(f->snapshot, &dirs, err));

	const struct rank_dir *dir = rank_dir_named(dirs, name);

	if (!dir)
		return error_set(err, ENOENT, "no source is named \"%.*s\"", FMT(name));
	return family_of_directory(f, dir, err);
}

/* The number of the current version, which follows the earlier ones. */
static uint32_t current_version(const struct run_family *f)
{
	return f->versions ? (uint32_t)f->versions->earlier.len : 0;
}

static int add_range(const struct snapshot *snapshot, struct block_range range, struct run *run,
		     struct error *err)
{
	AUTO(facts_close_p) struct facts *facts = facts_in_range(snapshot, FACT_RUN, range);
	struct fact fact;
	int found;

	vec_push(&run->ranges, range);
	while ((found = facts_next(facts, &fact, err)) > 0)
		TRY(merge_fact(run, fact.value, err));
	return found;
}

/* `out` may be left without any values. */
static int load(const struct run_family *f, uint32_t version, struct run *out, struct error *err)
{
	const struct run_versions *v = f->versions;
	bool is_current = version == current_version(f);

	run_release(out);
	out->name = is_current ? xstrdup(f->named.name)
			       : xprintf("%s@%.*s", f->named.name,
					 FMT(intern_text(&v->times, version)));
	out->batch_time = f->named.batch_time;
	vec_each(id, &f->named.sources) {
		vec_push(&out->sources, *id);
		TRY(v ? 0
		      : add_range(f->snapshot, (struct block_range){ *id, 0, UINT64_MAX }, out,
				  err));
	}
	if (v)
		vec_each(range, is_current ? &v->current : &v->earlier.at[version].ranges)
			TRY(add_range(f->snapshot, *range, out, err));
	return 0;
}

static int load_values(const struct run_family *f, uint32_t version, struct run *out,
		       struct error *err)
{
	TRY(load(f, version, out, err));
	if (!out->stats.len)
		return error_set(err, ENOENT, "no counters were found in %s, which was read as %s",
				 out->name, f->source.format);
	return 0;
}

int run_named(const struct snapshot *snapshot, struct slice name, struct run *out,
	      struct error *err)
{
	AUTO_FAMILY f = { snapshot };
	const char *mark = name.len ? memrchr(name.ptr, '@', name.len) : NULL;
	int status = family_named(&f, name, err);

	if (status != -ENOENT || !mark)
		return status < 0 ? status : load_values(&f, current_version(&f), out, err);
	TRY(family_named(&f, slice_between(name.ptr, mark), err));

	struct slice time = slice_between(mark + 1, slice_end(name));
	uint32_t version = f.versions ? intern_find(&f.versions->times, time) : INTERN_NONE;

	if (version == INTERN_NONE)
		return error_set(err, ENOENT, "%s has no earlier version of the time \"%.*s\"",
				 f.named.name, FMT(time));
	return load_values(&f, version, out, err);
}

int run_of_source(const struct snapshot *snapshot, uint32_t id, struct run *out, struct error *err)
{
	AUTO_FAMILY f = { snapshot };

	TRY(family_open(&f, NULL, &id, 1, err));
	return load_values(&f, current_version(&f), out, err);
}

static int visit_runs(const struct snapshot *snapshot, bool with_earlier, run_visitor *visit,
		      void *context, struct error *err)
{
	AUTO(facts_close_p) struct facts *facts = facts_open(snapshot, FACT_RUN, S(""), S(""));
	AUTO_DROP struct rank_dirs *dirs = NULL;
	AUTO_FAMILY f = { snapshot };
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
		TRY(dir ? family_of_directory(&f, dir, err)
			: family_open(&f, NULL, &source, 1, err));
		for (uint32_t v = with_earlier ? 0 : current_version(&f); v <= current_version(&f);
		     v++) {
			TRY(load(&f, v, &run, err));
			TRY(run.stats.len ? visit(&run, context, err) : 0);
		}
	}
	return found;
}

int runs_each(const struct snapshot *snapshot, run_visitor *visit, void *context, struct error *err)
{
	return visit_runs(snapshot, false, visit, context, err);
}

int runs_each_version(const struct snapshot *snapshot, run_visitor *visit, void *context,
		      struct error *err)
{
	return visit_runs(snapshot, true, visit, context, err);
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
	put_metric(&part, metric);
	if (intern_find(&run->metrics, buf_slice(&part)) == INTERN_NONE)
		return false;
	part.len = 0;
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
