/* What the keys by-host, by-time, by-job and by-label do below metrics/. */
#include "base/escape.h"
#include "fs/views/keys/key.h"
#include "fs/views/metrics/listings.h"
#include "fs/views/metrics/metrics.h"
#include "job_table/measured_jobs.h"
#include "metrics/job_run.h"

static void metrics_node_free(void *object)
{
	struct metrics_node *data = object;

	shared_drop(data->choice);
	shared_drop(data->run);
	shared_drop(data->metric.names);
	free(data);
}

static struct metrics_node *attach_copy(const struct metrics_node *from, struct node *child)
{
	struct metrics_node *data = NEW(struct metrics_node);

	shared_init(&data->shared, metrics_node_free);
	if (from) {
		data->choice = shared_hold(from->choice);
		data->run = shared_hold(from->run);
		data->metric = from->metric;
		shared_hold(data->metric.names);
	}
	node_set_data(child, data);
	return data;
}

struct metrics_node *node_fork(const struct node *dir, struct node *child)
{
	return attach_copy(dir->data, child);
}

struct value_scope node_scope(const struct node *node)
{
	const struct metrics_node *data = node->data;

	return (struct value_scope){ node->snapshot, data ? data->choice : NULL,
				     data && data->run ? &data->run->run : NULL };
}

static void held_run_free(void *object)
{
	run_release(&((struct held_run *)object)->run);
	free(object);
}

static int load_run(struct node *child, struct metrics_node *data, struct slice name,
		    struct error *err)
{
	AUTO_DROP struct held_run *held = NEW(struct held_run);

	shared_init(&held->shared, held_run_free);
	TRY(run_named(child->snapshot, name, &held->run, err));
	run_choose(&held->run, data->choice);
	/* The files of one metric do not show the run's statistics. */
	if (data->choice && !data->metric.names)
		TRY(run_recount(child->snapshot, &held->run, err));
	child->cost += held->run.metrics.text.cap + held->run.stats.cap * sizeof(struct stats);
	shared_drop(data->run);
	data->run = TAKE(held);
	return 0;
}

int node_set_run(const struct node *dir, struct slice name, struct node *child, struct error *err)
{
	AUTO_BUF plain = { 0 };

	unescape_name(&plain, name);
	return load_run(child, node_fork(dir, child), buf_slice(&plain), err);
}

static int enter_step(const struct node *dir, struct node *child, struct error *err)
{
	struct metrics_node *data = node_fork(dir, child);
	AUTO_DROP struct value_choice *earlier = TAKE(data->choice);

	TRY(choice_add_step(dir->snapshot, earlier, child->filter, &data->choice, err));
	return data->run ? load_run(child, data, slice_of(node_run(dir)->name), err) : 0;
}

int job_enter_metrics(const struct node *dir, struct node *child, struct error *err)
{
	return choice_add_job(dir->snapshot, NULL, dir->data, &attach_copy(NULL, child)->choice,
			      err);
}

/* A job is looked up by enter_step(). */
static int step_is_known(const struct node *dir, const struct filter *step, struct error *err)
{
	AUTO_DROP struct value_choice *choice = NULL;

	if (step->subject == SUBJECT_LABEL)
		TRY(label_check(node_scope(dir), intern_text(&step->texts, 0), err));
	if (step->subject != SUBJECT_HOST)
		return 1;
	for (uint32_t i = 0; i < intern_count(&step->texts); i++)
		if (intern_find(&dir->snapshot->hosts->names, intern_text(&step->texts, i)) !=
		    INTERN_NONE)
			return 1;
	TRY(choice_add_step(dir->snapshot, NULL, step, &choice, err));
	return scope_has_values((struct value_scope){ dir->snapshot, choice }, err);
}

struct metric_job_listing {
	struct value_scope scope;
	struct rendering *rendering;
};

static int list_job(const struct job *job, void *context, struct error *err)
{
	struct metric_job_listing *l = context;
	struct value_scope scope = l->scope;
	AUTO_DROP struct value_choice *choice = NULL;
	int found = job_check_run(scope.snapshot, job, err);

	if (found < 0)
		return found == -ENOENT ? 0 : found;
	if (scope.choice || scope.run) {
		TRY(choice_add_job(scope.snapshot, scope.choice, job, &choice, err));
		scope.choice = choice;
		found = scope_has_values(scope, err);
		if (found <= 0)
			return found;
	}
	return rendering_list(l->rendering, NODE_DIR, slice_of(job->name), err);
}

static int list_values(const struct node *dir, enum subject subject, struct rendering *rendering,
		       struct error *err)
{
	AUTO(intern_release) struct interner texts = { 0 };
	struct value_key key = { subject == SUBJECT_HOST ? KEY_HOST : KEY_DAY };

	if (subject == SUBJECT_JOB)
		return measured_jobs_each(
			dir->snapshot, list_job,
			&(struct metric_job_listing){ node_scope(dir), rendering }, err);
	TRY(subject == SUBJECT_LABEL ? scope_labels(node_scope(dir), ANY_ROLE, &texts, err)
				     : scope_key_texts(node_scope(dir), key, &texts, err));
	return list_in_order(rendering, NODE_DIR, &texts, err);
}

#define CHOOSER(type) \
	{ \
		CHOOSES_VALUES, type, list_values, step_is_known, enter_step \
	}

const struct chooser runs_chooser = CHOOSER(&chosen_runs_dir);
const struct chooser run_chooser = CHOOSER(&run_dir);
const struct chooser metric_chooser = CHOOSER(&metric_dir);
