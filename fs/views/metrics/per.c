/* by-name/METRIC/per/KEY.tsv and KEY.svg */
#include "base/escape.h"
#include "base/units.h"
#include "fs/views/groups.h"
#include "fs/views/metrics/by_name.h"
#include "job_table/measured_jobs.h"

static int note_units(const struct named_run *run, void *units, UNUSED struct error *err)
{
	vec_each(named, &run->metrics)
		intern(units, buf_slice(&named->quantity.unit));
	return 0;
}

/* Reads no values unless the runs name several units. `all` keeps the text of the commonest. */
static int find_units(const struct node *node, struct unit_stats *all, struct slice *commonest,
		      uint64_t *others, struct error *err)
{
	*others = 0;
	TRY(node_named_runs(node, note_units, &all->units, err));
	*commonest = intern_count(&all->units) ? intern_text(&all->units, 0) : S("");
	if (intern_count(&all->units) < 2)
		return 0;
	intern_clear(&all->units);
	TRY(node_named_stats(node, all, err));
	*commonest = commonest_unit(all, others);
	return 0;
}

static int write_picture(const struct node *node, struct rendering *rendering,
			 struct grouped_stats *stats, struct groups_picture picture,
			 uint64_t left_out, struct error *err)
{
	AUTO_BUF quantity = { 0 };
	AUTO_BUF note = { 0 };

	buf_add(&quantity, node_metric_name(node));
	if (picture.quantity.len)
		buf_printf(&quantity, " (%.*s)", FMT(picture.quantity));
	if (left_out)
		buf_printf(&note, "not drawn: %s in other units", human_count(left_out).text);
	picture.quantity = buf_slice(&quantity);
	picture.note = buf_slice(&note);
	picture.most_rows = GROUPS_THIN_ROWS;
	return groups_write_picture(rendering, stats, &picture, err);
}

static int per_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(grouped_stats_free_p)
	struct grouped_stats *stats = grouped_stats_new(GROUPS_BY_NAME, GROUPED_STATS_MEMORY);
	AUTO_UNIT_STATS all = { 0 };
	AUTO_BUF name = { 0 };
	bool is_picture = node_label_file(node, &name);
	struct slice unit;
	uint64_t others;

	TRY(find_units(node, &all, &unit, &others, err));

	struct unit_policy policy = { others > 0, is_picture ? unit : (struct slice){ 0 } };

	TRY(scoped_metric_group(node_scope(node), node_metric(node),
				value_key_named(buf_slice(&name)), policy, measured_jobs_each,
				stats, err));
	if (!is_picture)
		return groups_write_table(rendering, stats, true, err);
	return write_picture(node, rendering, stats,
			     (struct groups_picture){ unit, buf_slice(&name) }, others, err);
}

static const struct node_type per_file = { NODE_FILE, .render = per_render };

bool node_label_file(const struct node *node, struct buf *label)
{
	struct slice name = slice_of(strrchr(node->path, '/') + 1);

	unescape_name(label, slice_head(name, name.len - strlen(".tsv")));
	return slice_ends(name, S(".svg"));
}

int label_file_name(struct slice name, struct buf *label, struct error *err)
{
	if ((!slice_chop(&name, S(".tsv")) && !slice_chop(&name, S(".svg"))) || !name.len)
		return error_set(err, ENOENT, "the names here end in .tsv or .svg, as in %.*s.tsv",
				 FMT(name));
	unescape_name(label, name);
	return 0;
}

static int per_lookup(const struct node *dir, struct slice name, struct node *child,
		      struct error *err)
{
	AUTO_BUF plain = { 0 };

	TRY(label_file_name(name, &plain, err));
	child->type = &per_file;

	struct value_key key = value_key_named(buf_slice(&plain));

	/* These two are made of a metric's name. */
	if (key.kind != KEY_LABEL || slice_eq(key.label, S("pmu")) ||
	    slice_eq(key.label, S("modifiers")))
		return 0;
	return label_check(node_scope(dir), key.label, err);
}

/* Labels are not listed, as finding them takes a pass over the values. */
static int per_list(UNUSED const struct node *dir, struct rendering *rendering, struct error *err)
{
	static const char *const names[] = { "host.tsv", "job.tsv", "run.tsv", "day.tsv",
					     "hour.tsv" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		TRY(rendering_list(rendering, NODE_FILE, slice_of(names[i]), err));
	return 0;
}

const struct node_type metric_per_dir = {
	NODE_DIR,
	.lookup = per_lookup,
	.render = per_list,
	.example =
		&(const struct entry){
			"KEY.tsv", "by host, job, run, day, hour or a label; KEY.svg draws it" },
};
