#include "metrics/values.h"

#include "db/catalog/source.h"
#include "facts/facts.h"

enum { SOURCE_SHIFT = 48 };

struct values {
	const struct snapshot *snapshot;
	const struct run *run;
	size_t opened; /* of its sources */
	size_t ranges; /* of blocks, opened */
	bool whole;    /* all samples of this one belong to the run */
	uint32_t source;
	struct buf source_name;
	struct facts *facts;
	struct wire block; /* what is left of it */
	VEC(struct metric) names;
	VEC(struct sample_label) labels;
	uint64_t next_index;
	bool in_sample;
	struct value value;
};

struct values *values_open(const struct snapshot *snapshot, const struct run *run)
{
	struct values *v = NEW(struct values);

	v->snapshot = snapshot;
	v->run = run;
	return v;
}

static int open_range(struct values *v, struct block_range range, struct error *err)
{
	if (!v->opened || v->source != range.source) {
		TRY(source_name(v->snapshot, range.source, &v->source_name, err));
		v->source = range.source;
		v->opened++;
	}
	v->value.source = buf_string(&v->source_name);
	if (v->facts)
		facts_close(v->facts);
	v->facts = facts_in_range(v->snapshot, FACT_VALUES, range);
	return 0;
}

static int next_block(struct values *v, struct fact *fact, struct error *err)
{
	const struct run *run = v->run;
	int found = v->facts ? facts_next(v->facts, fact, err) : 0;

	while (!found && v->ranges < (run->share ? run->share->ranges.len : run->ranges.len)) {
		struct shared_range range = { .whole = true };

		if (run->share)
			range = run->share->ranges.at[v->ranges++];
		else
			range.blocks = run->ranges.at[v->ranges++];
		v->whole = range.whole;
		TRY(open_range(v, range.blocks, err));
		found = facts_next(v->facts, fact, err);
	}
	return found;
}

void values_close(struct values *values)
{
	if (values->facts)
		facts_close(values->facts);
	buf_release(&values->source_name);
	vec_release(&values->names);
	vec_release(&values->labels);
	free(values);
}

static void start_block(struct values *v, struct slice block)
{
	v->block = (struct wire){ block };
	v->names.len = 0;
	v->value.sample.line = 0;
	for (uint64_t n = get_uint(&v->block); n && !v->block.bad; n--)
		vec_push(&v->names, get_metric(&v->block));
}

static struct metric name_at(struct values *v, uint64_t index)
{
	v->block.bad |= index >= v->names.len;
	return v->block.bad ? (struct metric){ 0 } : v->names.at[index];
}

static void start_sample(struct values *v)
{
	struct wire *w = &v->block;
	struct sample *sample = &v->value.sample;

	get_sample(w, sample);
	sample->number += (uint64_t)(v->opened - 1) << SOURCE_SHIFT;
	v->labels.len = 0;
	for (uint64_t n = get_uint(w); n && !w->bad; n--) {
		struct slice name = name_at(v, get_uint(w)).name;

		vec_push(&v->labels, (struct sample_label){ name, get_text(w) });
	}
	v->value.labels = v->labels.at;
	v->value.label_count = v->labels.len;
	v->next_index = 0;
}

/* False at the end of a sample. */
static bool take_value(struct values *v)
{
	struct value *value = &v->value;
	uint64_t tag = get_uint(&v->block);

	if (!tag--)
		return false;
	v->next_index += (uint64_t)unzigzag(tag / 2);
	value->metric = name_at(v, v->next_index++);
	value->missing = tag % 2;
	value->reason = value->missing ? get_text(&v->block) : S("");
	value->number = value->missing ? (struct number){ 0 } : get_number(&v->block);
	return true;
}

/* False, after passing over it, if the next sample is not the run's. */
static bool enter_sample(struct values *v)
{
	start_sample(v);
	if (v->whole || v->run->share->has(v->run->share, &v->value.sample))
		return true;
	while (take_value(v))
		continue;
	return false;
}

int values_next(struct values *values, const struct value **out, struct error *err)
{
	*out = &values->value;
	do {
		values->value.starts_sample = !values->in_sample;
		if (!values->in_sample && !values->block.in.len) {
			struct fact fact;
			int found = next_block(values, &fact, err);

			if (found <= 0)
				return found;
			start_block(values, fact.value);
		}
		values->in_sample =
			(values->in_sample || enter_sample(values)) && take_value(values);
		if (values->block.bad)
			return error_set(err, EIO,
					 "the store is damaged: a run's values are unreadable");
	} while (!values->in_sample);
	return 1;
}
