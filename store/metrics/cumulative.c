#include "metrics/cumulative.h"

#include "base/sorter.h"
#include "metrics/named_values.h"

struct linking {
	const struct snapshot *snapshot;
	const struct value_choice *choice;
	named_run_visitor *visit;
	void *context;
	uint64_t run;           /* the number of the one in hand */
	struct sorter *spans;   /* by series and first time */
	struct sorter *links;   /* by the number of the run that goes on from a reading */
	struct slice key, link; /* the next of those, if `linked` */
	bool linked;
	struct buf scratch, record;
};

static void linking_release(struct linking *l)
{
	sorter_free(l->spans);
	sorter_free(l->links);
	buf_release(&l->scratch);
	buf_release(&l->record);
}

static int add_span(const struct series_span *span, void *context, struct error *err)
{
	struct linking *l = context;

	l->scratch.len = l->record.len = 0;
	put_text(&l->scratch, span->series);
	put_fixed(&l->scratch, (uint64_t)span->first ^ (uint64_t)INT64_MIN, sizeof(int64_t));
	put_uint(&l->record, l->run);
	put_int(&l->record, span->first);
	put_int(&l->record, span->last);
	put_number(&l->record, span->reading);
	return sorter_add(l->spans, buf_slice(&l->scratch), buf_slice(&l->record), err);
}

static int survey_run(const struct named_run *run, void *context, struct error *err)
{
	struct linking *l = context;
	struct named_run chosen = *run;

	chosen.choice = l->choice;
	l->run++;
	vec_each(named, &run->metrics)
		if (named->metric.flags & METRIC_CUMULATIVE)
			return named_spans_each(l->snapshot, &chosen, add_span, l, err);
	return 0;
}

static int add_link(struct linking *l, uint64_t run, const struct series_span *before,
		    struct error *err)
{
	l->scratch.len = l->record.len = 0;
	put_fixed(&l->scratch, run, sizeof(run));
	put_text(&l->record, before->series);
	put_number(&l->record, before->reading);
	return sorter_add(l->links, buf_slice(&l->scratch), buf_slice(&l->record), err);
}

/* A span goes on from the latest reading of its series, unless the two runs overlap. */
static int link_spans(struct linking *l, struct error *err)
{
	AUTO_BUF held = { 0 };
	struct series_span latest = { 0 };
	struct wire key = { 0 };
	struct wire record = { 0 };
	int found;

	while ((found = sorter_next(l->spans, &key.in, &record.in, err)) > 0) {
		struct slice series = get_text(&key);
		uint64_t run = get_uint(&record);
		int64_t first = get_int(&record);
		int64_t last = get_int(&record);
		bool same = slice_eq(series, latest.series);

		if (same && latest.last < first && choice_spans(l->choice, latest.last, first))
			TRY(add_link(l, run, &latest, err));
		if (same && last <= latest.last)
			continue;
		buf_set(&held, series);
		latest = (struct series_span){ buf_slice(&held), first, last, get_number(&record) };
	}
	return found;
}

static int next_link(struct linking *l, struct error *err)
{
	int found = sorter_next(l->links, &l->key, &l->link, err);

	l->linked = found > 0;
	return found;
}

static int visit_run(const struct named_run *run, void *context, struct error *err)
{
	struct linking *l = context;
	struct named_run linked = *run;

	l->run++;
	l->record.len = 0;
	while (l->linked && get_fixed(&(struct wire){ l->key }, sizeof(l->run)) == l->run) {
		buf_add(&l->record, l->link);
		TRY(next_link(l, err));
	}
	linked.choice = l->choice;
	linked.earlier = buf_slice(&l->record);
	return l->visit(&linked, l->context, err);
}

static int count_run(UNUSED const struct named_run *run, void *context, UNUSED struct error *err)
{
	++*(size_t *)context;
	return 0;
}

int cumulative_runs_each(const struct snapshot *snapshot, const struct metric_names *names,
			 uint32_t canonical, const struct value_choice *choice,
			 named_run_visitor *visit, void *context, struct error *err)
{
	AUTO(linking_release)
	struct linking l = { snapshot,
			     choice,
			     visit,
			     context,
			     .spans = sorter_new(SORTER_MEMORY),
			     .links = sorter_new(SORTER_MEMORY) };
	size_t runs = 0;

	TRY(named_runs_each(names, canonical, count_run, &runs, err));
	if (runs > 1)
		TRY(named_runs_each(names, canonical, survey_run, &l, err));
	TRY(link_spans(&l, err));
	TRY(next_link(&l, err));
	l.run = 0;
	return named_runs_each(names, canonical, visit_run, &l, err);
}
