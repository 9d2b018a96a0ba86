/* Works out the statistics of a run that yields only some of its sources' values. */
#include "metrics/values.h"

#define SWAP(a, b) \
	do { \
		__typeof__(a) swapped_ = (a); \
		(a) = (b); \
		(b) = swapped_; \
	} while (0)

struct recount {
	const struct run *whole;
	struct run counted;
	struct buf key;
	VEC(uint32_t) ids; /* of a block's metrics */
};

static void recount_release(struct recount *r)
{
	run_release(&r->counted);
	buf_release(&r->key);
	vec_release(&r->ids);
}

/* Its index among the counted metrics, or INTERN_NONE. */
static uint32_t recount_id(struct recount *r, struct metric metric)
{
	/* A total does not start to count because its parts are not chosen. */
	if (r->whole->stats.len && !run_counts(r->whole, metric))
		return INTERN_NONE;
	r->key.len = 0;
	put_metric(&r->key, metric);

	uint32_t id = intern(&r->counted.metrics, buf_slice(&r->key));

	if (id == r->counted.stats.len)
		vec_push(&r->counted.stats, (struct stats){ 0 });
	return id;
}

static void count_value(struct recount *r, uint32_t id, const struct value *value)
{
	if (id == INTERN_NONE)
		return;
	if (value->missing)
		r->counted.stats.at[id].missing++;
	else
		stats_add(&r->counted.stats.at[id], &value->number);
}

static void count_sample(struct recount *r, struct sample sample)
{
	sole_add(&r->counted.host, sample.host);
	sole_add(&r->counted.job, sample.job);
}

static void list_ids(struct recount *r, const struct column_block *block)
{
	vec_each(metric, &block->columns.metrics)
		vec_push(&r->ids, recount_id(r, block->names[metric->forms.name].metric));
}

static void count_whole_block(struct recount *r, const struct column_block *block)
{
	const struct value_columns *c = &block->columns;

	list_ids(r, block);
	for (size_t i = 0; i < c->hosts.count; i++)
		sole_add(&r->counted.host, c->texts.at[c->hosts.first + i]);
	for (size_t i = 0; i < c->jobs.count; i++)
		sole_add(&r->counted.job, c->texts.at[c->jobs.first + i]);
	for (size_t i = 0; i < r->ids.len; i++) {
		struct stats stats = value_columns_stats(c, &c->metrics.at[i]);

		if (r->ids.at[i] != INTERN_NONE)
			stats_merge(&r->counted.stats.at[r->ids.at[i]], &stats);
	}
}

static void count_rows(struct recount *r, struct values *values, const struct column_block *block)
{
	for (size_t row = 0; row < block->columns.rows; row++) {
		const struct value *value = values_take_row(values, row);

		if (!value)
			continue;
		if (!r->ids.len)
			list_ids(r, block);
		count_sample(r, value->sample);
		for (size_t i = 0; i < r->ids.len; i++)
			count_value(r, r->ids.at[i], values_take_cell(values, i));
	}
}

static int recount_block(struct values *values, const struct column_block *block, void *context,
			 UNUSED struct error *err)
{
	struct recount *r = context;

	r->ids.len = 0;
	if (block->is_whole)
		count_whole_block(r, block);
	else
		count_rows(r, values, block);
	return 1;
}

static int recount_value(const struct value *value, void *recount, UNUSED struct error *err)
{
	count_value(recount, recount_id(recount, value->metric), value);
	if (value->starts_sample)
		count_sample(recount, value->sample);
	return 0;
}

int run_recount(const struct snapshot *snapshot, struct run *run, struct error *err)
{
	AUTO(recount_release) struct recount r = { run };

	TRY(values_each(snapshot, run, recount_block, recount_value, &r, err));
	SWAP(run->metrics, r.counted.metrics);
	SWAP(run->stats, r.counted.stats);
	SWAP(run->host, r.counted.host);
	SWAP(run->job, r.counted.job);
	return 0;
}
