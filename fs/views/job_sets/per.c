/* per/KEY.tsv of a set of jobs. */
#include "fs/views/cells.h"
#include "fs/views/job_sets/jobs.h"
#include "fs/views/keys/key.h"

enum { MILLIS = 1000 };

static int per_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	enum subject subject = ((const struct key *)node->row)->subject;
	struct buf *out = rendering_text(rendering);
	AUTO_JOB_SET set = { 0 };
	AUTO_USAGES usages = { 0 };

	TRY(node_job_set(node, subject == SUBJECT_CAUSE ? WITH_CAUSES : RECORDS_ONLY, &set, err));
	TRY(usage_per(&set, subject, &usages, err));
	buf_adds(out, "value\tjobs\tfailed\tcpu_s\tgpu_s\tused_cpu_s\twait_p50_s\twait_p95_s\n");
	vec_each(usage, &usages.list) {
		put_text_cell(out, usage->value);
		put_integer_cell(out, (int64_t)usage->sums[SUM_JOBS]);
		put_integer_cell(out, (int64_t)usage->sums[SUM_FAILED]);
		for (enum usage_sum sum = SUM_CPU; sum <= SUM_USED_CPU; sum++)
			put_fraction_cell(out, usage_known(usage, sum), MILLIS);
		put_fraction_cell(out, usage->wait_p50, MILLIS);
		put_fraction_cell(out, usage->wait_p95, MILLIS);
		end_row(out);
		TRY(rendering_drain(rendering, err));
	}
	return 0;
}

static const struct node_type per_file = { NODE_FILE, .render = per_render };

static char *file_name(const struct key *key)
{
	return xprintf("%s.tsv", key == &time_key ? "day" : key->name);
}

static int per_lookup(UNUSED const struct node *dir, struct slice name, struct node *child,
		      struct error *err)
{
	for (const struct key *const *key = keys; *key; key++) {
		AUTO_FREE char *file = file_name(*key);

		if (!key_applies(*key, &job_set_dir) || !slice_eq(name, slice_of(file)))
			continue;
		child->type = &per_file;
		child->row = *key;
		return 0;
	}
	return error_set(err, ENOENT, "jobs have no \"%.*s\"; per lists the keys that they have",
			 FMT(name));
}

static int per_list(UNUSED const struct node *dir, struct rendering *rendering, struct error *err)
{
	for (const struct key *const *key = keys; *key; key++) {
		AUTO_FREE char *file = file_name(*key);

		if (key_applies(*key, &job_set_dir))
			TRY(rendering_list(rendering, NODE_FILE, slice_of(file), err));
	}
	return 0;
}

const struct node_type job_set_per_dir = {
	NODE_DIR,
	.lookup = per_lookup,
	.example = &(const struct entry){ "KEY.tsv", "for each key below, with `day` for time" },
	.render = per_list,
};
