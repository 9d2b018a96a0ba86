/* The `summary` of a set of jobs. */
#include "fs/views/summary.h"
#include "fs/views/job_sets/figures.h"
#include "fs/views/job_sets/jobs.h"
#include "fs/views/screen.h"
#include "jobs/why/cause.h"

enum { NAME_WIDTH = 20, TOP_CAUSES = 5, TOP_USERS = 5, TOP_WASTERS = 3 };

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

static void add_name(struct buf *out, struct slice name)
{
	buf_adds(out, "  ");
	screen_repeat(out, " ",
		      NAME_WIDTH - screen_fit(out, name.len ? name : S("(not known)"), NAME_WIDTH));
}

static int add_states(const struct job_set *set, const struct usage *all, struct buf *out,
		      struct error *err)
{
	AUTO_USAGES states = { 0 };
	AUTO_BUF text = { 0 };
	uint64_t jobs = all->sums[SUM_JOBS];

	buf_printf(out, "%s job%s", human_count(jobs).text, plural(jobs));
	if (jobs)
		buf_printf(out, ", of which %s failed (%.1f%%)",
			   human_count(all->sums[SUM_FAILED]).text,
			   percent(all->sums[SUM_FAILED], jobs));
	buf_addc(out, '\n');
	TRY(usage_per(set, SUBJECT_STATE, &states, err));
	vec_each(state, &states.list)
		buf_printf(&text, "%s%s %.*s", text.len ? ", " : "",
			   human_count(state->sums[SUM_JOBS]).text,
			   FMT(state->value.len ? state->value : S("in no known state")));
	screen_wrap(out, buf_slice(&text), 2, 3);
	return 0;
}

static void add_resource(struct buf *out, const char *name, int64_t allocated, uint64_t used,
			 uint64_t measured)
{
	if (allocated <= 0)
		return;
	buf_printf(out, "%-8s%s hours allocated", name, hours_label(allocated).text);
	if (measured)
		buf_printf(out, ", %.0f%% used", percent(used, measured));
	if (measured && percent(measured, (uint64_t)allocated) < 90)
		buf_printf(out, " of the %s hours that were measured",
			   hours_label((int64_t)measured).text);
	buf_addc(out, '\n');
}

static void add_totals(const struct usage *all, struct buf *out)
{
	const uint64_t *sums = all->sums;

	buf_addc(out, '\n');
	add_resource(out, "CPU", usage_known(all, SUM_CPU), sums[SUM_USED_CPU],
		     sums[SUM_MEASURED_CPU]);
	add_resource(out, "GPU", usage_known(all, SUM_GPU), sums[SUM_USED_GPU],
		     sums[SUM_MEASURED_GPU]);
	if (sums[SUM_FAILED_CPU])
		buf_printf(out, "Lost    %s CPU hours (%.0f%%) in runs that failed\n",
			   hours_label((int64_t)sums[SUM_FAILED_CPU]).text,
			   percent(sums[SUM_FAILED_CPU], sums[SUM_CPU]));
	if (all->wait_p50 != JOB_UNKNOWN)
		buf_printf(out, "Waits   half started within %s, and 95%% within %s\n",
			   wait_label(all->wait_p50).text, wait_label(all->wait_p95).text);
	out->len -= slice_ends(buf_slice(out), S("\n\n"));
}

static int add_causes(const struct job_set *set, struct buf *out, struct error *err)
{
	AUTO_USAGES causes = { 0 };
	size_t shown = 0;

	TRY(usage_per(set, SUBJECT_CAUSE, &causes, err));
	vec_each(usage, &causes.list) {
		enum cause cause = cause_named(usage->value);

		if ((cause != CAUSE_UNKNOWN && cause <= CAUSE_RUNNING) || shown == TOP_CAUSES)
			continue;
		if (!shown++)
			buf_printf(out, "\n%-*s%10s%12s\n", NAME_WIDTH + 2, "Causes", "jobs",
				   "CPU hours");
		add_name(out, usage->value);
		buf_printf(out, "%10s%12s\n", human_count(usage->sums[SUM_JOBS]).text,
			   hours_label(usage_known(usage, SUM_CPU)).text);
	}
	return 0;
}

static void add_leaders(struct usages *groups, const char *title, struct buf *out)
{
	usages_sort_by_allocated(groups);
	buf_printf(out, "\n%-*s%10s%12s%12s%10s\n", NAME_WIDTH + 2, title, "jobs", "CPU hours",
		   "GPU hours", "failed");
	for (size_t i = 0; i < MIN(groups->list.len, TOP_USERS); i++) {
		const struct usage *usage = &groups->list.at[i];

		add_name(out, usage->value);
		buf_printf(out, "%10s%12s%12s%10s\n", human_count(usage->sums[SUM_JOBS]).text,
			   hours_label(usage_known(usage, SUM_CPU)).text,
			   hours_label(usage_known(usage, SUM_GPU)).text,
			   human_count(usage->sums[SUM_FAILED]).text);
	}
}

static void add_waste(struct usages *groups, const char *resource, enum usage_sum used,
		      struct buf *out)
{
	usages_sort_by_idle(groups, used);
	for (size_t i = 0; i < MIN(groups->list.len, TOP_WASTERS); i++) {
		const struct usage *usage = &groups->list.at[i];

		if (!usage_idle(usage, used))
			return;
		if (!i)
			buf_printf(out, "\nIdle %-*s%10s%12s\n", NAME_WIDTH - 3, resource, "hours",
				   "used");
		add_name(out, usage->value);
		buf_printf(out, "%10s%11.0f%%\n",
			   hours_label((int64_t)usage_idle(usage, used)).text,
			   percent(usage->sums[used], usage->sums[used + 1]));
	}
}

/* One user's jobs are told apart by their names. */
static int add_users(const struct job_set *set, struct buf *out, struct error *err)
{
	AUTO_USAGES users = { 0 };
	AUTO_USAGES names = { 0 };

	TRY(usage_per(set, SUBJECT_USER, &users, err));
	if (users.list.len == 1)
		TRY(usage_per(set, SUBJECT_NAME, &names, err));

	struct usages *groups = names.list.len ? &names : &users;

	if (groups->list.len == 1 && !groups->list.at->value.len)
		return 0;
	add_leaders(groups, names.list.len ? "Names" : "Users", out);
	add_waste(groups, "GPUs", SUM_USED_GPU, out);
	add_waste(groups, "CPUs", SUM_USED_CPU, out);
	return 0;
}

static void add_gaps(const struct usage *all, struct buf *out)
{
	AUTO_BUF text = { 0 };

	usage_describe_gaps(&text, all);
	buf_adds(out, text.len ? "\n" : "");
	screen_wrap(out, buf_slice(&text), 0, 2);
}

static int summary_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	struct buf *out = rendering_text(rendering);
	AUTO_JOB_SET set = { 0 };
	struct usage all;

	TRY(node_job_set(node, WITH_CAUSES, &set, err));
	TRY(usage_total(&set, &all, err));
	TRY(add_states(&set, &all, out, err));
	if (all.sums[SUM_JOBS]) {
		add_totals(&all, out);
		TRY(add_causes(&set, out, err));
		TRY(add_users(&set, out, err));
		add_gaps(&all, out);
	}
	summary_add_choices(&job_set_dir, out);
	return 0;
}

const struct node_type job_set_summary_file = { NODE_FILE, .render = summary_render };
