#include "metrics/job_findings.h"

#include <math.h>

#include "base/units.h"
#include "metrics/derived.h"
#include "metrics/derived_inputs.h"

enum { NAMED_GPUS = 4 };

#define IDLE_UTILIZATION 0.05
#define LAG 1.2 /* times the others' run time, or their speed divided by this */

typedef void group_namer(const struct value *value, struct buf *out);

struct group_naming {
	struct derivation *derivation;
	group_namer *name;
};

static int enter_group(const struct value *value, void *context, struct error *err)
{
	const struct group_naming *naming = context;
	AUTO_BUF group = { 0 };

	naming->name(value, &group);
	TRY(derivation_set_group(naming->derivation, buf_slice(&group), err));
	return group.len && !value->nested;
}

/* Derives the figures of each group. Samples to which `name` gives none are left out. */
static int derive_groups(struct derivation *d, const struct snapshot *snapshot,
			 const struct run *run, group_namer *name, struct error *err)
{
	struct sample_grouping grouping = { enter_group, &(struct group_naming){ d, name } };

	return derivation_add_grouped(d, snapshot, run, &grouping, err);
}

/* A monitor may give a GPU several labels, of which the shortest will do. */
static void name_gpu(const struct value *value, struct buf *out)
{
	const struct sample_label *best = NULL;

	for (size_t i = 0; i < value->label_count; i++) {
		const struct sample_label *label = &value->labels[i];

		if (label->role & (LABEL_LANE | LABEL_DEVICE) &&
		    (!best || label->text.len < best->text.len))
			best = label;
	}
	buf_add(out, value->sample.host);
	if (best)
		buf_printf(out, "%s%.*s=%.*s", out->len ? " " : "", FMT(best->name),
			   FMT(best->text));
	if (!out->len)
		buf_adds(out, "its GPU");
}

int find_idle_gpus(const struct snapshot *snapshot, const struct run *run, struct buf *out,
		   struct error *err)
{
	const struct formula *utilization = formula_named(S("gpu_utilization"));
	struct named_inputs inputs = named_inputs_of(run);

	if (!named_inputs_may_give(&inputs, utilization))
		return 0;

	AUTO(derivation_free_p) struct derivation *d = derivation_new(DERIVED_GIVEN);
	AUTO_BUF names = { 0 };
	struct figure figure;
	size_t gpus = 0;
	size_t idle = 0;
	int found;

	TRY(derive_groups(d, snapshot, run, name_gpu, err));
	while ((found = derivation_next(d, &figure, err)) > 0) {
		if (strcmp(figure.metric, utilization->metric) != 0)
			continue;
		gpus++;
		if (figure.value < IDLE_UTILIZATION && ++idle <= NAMED_GPUS)
			buf_printf(&names, "%s%.*s at %.0f%%", names.len ? ", " : "",
				   FMT(figure.labels), 100 * figure.value);
	}
	if (idle)
		buf_printf(out, "%zu of %zu GPU%s idled: %s%s", idle, gpus, plural(gpus),
			   buf_string(&names), idle > NAMED_GPUS ? " and more" : "");
	return found;
}

/* The figures by which a node can lag, the most telling first. */
static const struct {
	const char *metric;
	bool is_time;
} paces[] = {
	{ "runtime_s", true },  { "clock_hz" }, { "flops" },
	{ "memory_bandwidth" }, { "ipc" },      { "gpu_utilization" },
};

struct node_pace {
	uint32_t host;
	double value, slowness;
};

struct node_paces {
	struct interner hosts;
	VEC(struct node_pace) of[COUNT_OF(paces)];
};

static void paces_release(struct node_paces *p)
{
	intern_release(&p->hosts);
	for (size_t i = 0; i < COUNT_OF(paces); i++)
		vec_release(&p->of[i]);
}

static void name_host(const struct value *value, struct buf *out)
{
	buf_add(out, value->sample.host);
}

/* How long a monitor watched a node says nothing of its speed. */
static void add_pace(struct node_paces *p, const struct figure *figure)
{
	if (figure->formula == formula_named(S("runtime_s"))[1].text)
		return;
	for (size_t i = 0; i < COUNT_OF(paces); i++)
		if (!strcmp(figure->metric, paces[i].metric) && figure->value > 0)
			vec_push(&p->of[i],
				 (struct node_pace){
					 intern(&p->hosts, figure->labels), figure->value,
					 paces[i].is_time ? figure->value : 1 / figure->value });
}

static int slowest_first(const void *a, const void *b)
{
	return COMPARE(((const struct node_pace *)b)->slowness,
		       ((const struct node_pace *)a)->slowness);
}

int find_lagging_node(const struct snapshot *snapshot, const struct run *run, struct buf *out,
		      struct error *err)
{
	if (!run->host.several)
		return 0;

	AUTO(derivation_free_p) struct derivation *d = derivation_new(DERIVED_GIVEN);
	AUTO(paces_release) struct node_paces p = { 0 };
	struct figure figure;
	int found;

	TRY(derive_groups(d, snapshot, run, name_host, err));
	while ((found = derivation_next(d, &figure, err)) > 0)
		add_pace(&p, &figure);
	for (size_t i = 0; i < COUNT_OF(paces) && !found; i++) {
		const struct node_pace *nodes = p.of[i].at;
		size_t count = p.of[i].len;

		vec_sort(&p.of[i], slowest_first);
		if (count < 2 || nodes[0].slowness < LAG * nodes[1].slowness)
			continue;
		buf_printf(out, "%.*s lagged: its %s is %s, against %s on the other%s",
			   FMT(intern_text(&p.hosts, nodes[0].host)), paces[i].metric,
			   human_amount(nodes[0].value).text,
			   human_amount(nodes[(count + 1) / 2].value).text, plural(count - 1));
		break;
	}
	return found;
}
