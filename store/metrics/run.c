#include "metrics/run.h"

#include "db/facts.h"

void run_release(struct run *run)
{
	buf_release(&run->format);
	buf_release(&run->host.text);
	buf_release(&run->job.text);
	intern_release(&run->metrics);
	vec_release(&run->tallies);
	*run = (struct run){ 0 };
}

static int merge_fact(struct run *run, struct slice value, struct error *err)
{
	struct wire w = { value };

	buf_set(&run->format, get_text(&w));
	sole_merge(&run->host, &w);
	sole_merge(&run->job, &w);
	while (w.in.len && !w.bad) {
		struct slice start = w.in;

		get_metric(&w);

		uint32_t id = intern(&run->metrics, slice_head(start, start.len - w.in.len));
		struct tally tally = get_tally(&w);

		if (id == run->tallies.len)
			vec_push(&run->tallies, tally);
		else
			tally_merge(&run->tallies.at[id], &tally);
	}
	return w.bad ? error_set(err, EIO,
				 "the store is damaged: a run's statistics are unreadable")
		     : 0;
}

static struct facts *open_statistics(const struct snapshot *snapshot, uint32_t source)
{
	AUTO_BUF key = { 0 };

	put_run_key(&key, source);
	return facts_open(snapshot, FACT_RUN, buf_slice(&key), buf_slice(&key));
}

int run_exists(const struct snapshot *snapshot, uint32_t source, struct error *err)
{
	AUTO(facts_close_p) struct facts *facts = open_statistics(snapshot, source);
	struct fact fact;

	return facts_next(facts, &fact, err);
}

int run_load(const struct snapshot *snapshot, uint32_t source, struct run *out, struct error *err)
{
	AUTO(facts_close_p) struct facts *facts = open_statistics(snapshot, source);
	struct fact fact;
	int found;

	run_release(out);
	out->source = source;
	while ((found = facts_next(facts, &fact, err)) > 0)
		TRY(merge_fact(out, fact.value, err));
	return found;
}

int runs_each(const struct snapshot *snapshot,
	      int (*visit)(const struct run *run, void *context, struct error *err), void *context,
	      struct error *err)
{
	AUTO(facts_close_p) struct facts *facts = facts_open(snapshot, FACT_RUN, S(""), S(""));
	AUTO_RUN run = { 0 };
	struct fact fact;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0) {
		uint32_t source = (uint32_t)get_fixed(&(struct wire){ fact.key }, RUN_KEY_BYTES);

		if (run.tallies.len && source != run.source) {
			TRY(visit(&run, context, err));
			run_release(&run);
		}
		run.source = source;
		TRY(merge_fact(&run, fact.value, err));
	}
	TRY(found);
	return run.tallies.len ? visit(&run, context, err) : 0;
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
