#include "metrics/derived_values.h"

#include "metrics/derived.h"
#include "metrics/derived_inputs.h"
#include "metrics/repeats.h"

enum { MOST_GROUPS = 1 << 18 };

/* The samples that give one value. */
struct sample_group {
	struct sample first; /* without its host and job */
	uint32_t source;
	struct sole host, job;
	struct common_labels labels;
};

struct value_maker {
	const struct run *run;
	const struct value_key *key;
	bool is_monitor;
	struct derivation *derivation;
	struct repeat_finder repeats;
	struct interner names, sources;
	VEC(struct sample_group) groups;
	struct buf name, room;
};

static void maker_release(struct value_maker *m)
{
	vec_each(group, &m->groups) {
		buf_release(&group->host.text);
		buf_release(&group->job.text);
		common_labels_release(&group->labels);
	}
	vec_release(&m->groups);
	derivation_free(m->derivation);
	repeat_finder_release(&m->repeats);
	intern_release(&m->names);
	intern_release(&m->sources);
	buf_release(&m->name);
	buf_release(&m->room);
}

/* A group's name starts with its text for the key. */
static int enter_sample(const struct value *value, void *context, struct error *err)
{
	struct value_maker *m = context;

	if (value->nested && !(m->key && slice_eq(m->key->label, S("region"))))
		return 0;
	repeat_finder_place(&m->repeats, value, m->is_monitor);
	m->name.len = 0;
	put_text(&m->name, m->key ? value_key_text(*m->key, value, S(""), &m->room) : S(""));
	put_text(&m->name, buf_slice(&m->repeats.case_key));
	buf_add(&m->name, buf_slice(&m->repeats.repeat_key));

	uint32_t id = intern(&m->names, buf_slice(&m->name));

	if (id == MOST_GROUPS)
		return error_set(err, EFBIG, "%s has more than 262,144 derived values; add a key",
				 m->run->name);
	if (id == m->groups.len)
		vec_push(&m->groups,
			 (struct sample_group){ value->sample,
						intern(&m->sources, slice_of(value->source)) });

	struct sample_group *group = &m->groups.at[id];

	if (group->first.time == TIME_NONE)
		group->first.time = value->sample.time;
	sole_add(&group->host, value->sample.host);
	sole_add(&group->job, value->sample.job);
	common_labels_add(&group->labels, value);
	TRY(derivation_set_group(m->derivation, (struct slice){ (const char *)&id, sizeof(id) },
				 err));
	return 1;
}

/* The value is valid until the next call. */
static struct value value_of(struct value_maker *m, const struct figure *figure)
{
	uint32_t id;

	memcpy(&id, figure->labels.ptr, sizeof(id));

	struct sample_group *group = &m->groups.at[id];
	struct slice text = get_text(&(struct wire){ intern_text(&m->names, id) });
	struct value value = { { slice_of(figure->metric), slice_of(figure->unit) },
			       .number = number_near(figure->value),
			       .share = 1,
			       .starts_sample = true,
			       .sample = group->first };

	buf_set(&m->room, intern_text(&m->sources, group->source));
	value.source = buf_string(&m->room);
	value.sample.host = buf_slice(&group->host.text);
	value.sample.job = buf_slice(&group->job.text);
	vec_each(label, &group->labels.list)
		value.label_count += !(label->role & LABEL_NOTE);
	/* The key may be a column, which is no label. */
	if (m->key && m->key->kind == KEY_LABEL)
		vec_push(&group->labels.list,
			 (struct sample_label){ m->key->label, text, LABEL_NOTE });
	value.labels = group->labels.list.at;
	value.note_count = group->labels.list.len - value.label_count;
	return value;
}

int derived_values_each(const struct snapshot *snapshot, const struct run *run,
			const struct formula *metric, const struct value_key *key,
			value_visitor *visit, void *context, struct error *err)
{
	struct named_inputs inputs = named_inputs_of(run);
	AUTO(maker_release)
	struct value_maker m = { run, key, inputs.has[IN_GAP] && !inputs.has[IN_TIME],
				 derivation_new(DERIVED_GIVEN) };
	struct sample_grouping grouping = { enter_sample, &m, key ? key->label : S(""),
					    key && (key->kind == KEY_DAY ||
						    key->kind == KEY_HOUR) };
	struct figure figure;
	int found;

	if (!named_inputs_may_give(&inputs, metric))
		return 0;
	repeat_finder_enter(&m.repeats, run);
	TRY(derivation_add_grouped(m.derivation, snapshot, run, &grouping, err));
	while ((found = derivation_next(m.derivation, &figure, err)) > 0) {
		if (strcmp(figure.metric, metric->metric) != 0)
			continue;

		struct value value = value_of(&m, &figure);

		TRY(visit(&value, context, err));
	}
	return found;
}
