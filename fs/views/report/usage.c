/* The report's sections on who used the cluster, and on what was allocated and left idle. */
#include <math.h>

#include "fs/views/job_sets/figures.h"
#include "fs/views/report/report.h"

enum { MOST_ROWS = 10, MOST_IDLE_ROWS = 5, NAME_COLUMNS = 32 };

static const struct {
	const char *title, *heading;
	enum subject subject;
} tables[] = {
	{ "By cluster", "Cluster", SUBJECT_CLUSTER },
	{ "By account", "Account", SUBJECT_ACCOUNT },
	{ "By user", "User", SUBJECT_USER },
	{ "By job name", "Name", SUBJECT_NAME },
	{ "By partition", "Partition", SUBJECT_PARTITION },
	{ "By QOS", "QOS", SUBJECT_QOS },
};

/* Where no record tells the hours, the bars show jobs. */
static double size_of(const struct usage *usage, const struct job_report *report)
{
	return (double)usage->sums[report->all.sums[SUM_CPU] ? SUM_CPU : SUM_JOBS];
}

static void add_row(struct buf *out, const struct usage *usage, double most,
		    const struct job_report *report)
{
	const uint64_t *sums = usage->sums;

	html_open_row(out);
	html_text_cell(out, usage->value, NAME_COLUMNS);
	html_bar_cell(out, size_of(usage, report) / most, COLOUR_MAIN, 0, NULL);
	html_number_cell(out, hours_figure(usage, SUM_CPU));
	html_number_cell(out,
			 percent_label((double)sums[SUM_CPU], (double)report->all.sums[SUM_CPU]));
	html_number_cell(out,
			 percent_label((double)sums[SUM_USED_CPU], (double)sums[SUM_MEASURED_CPU]));
	if (report->all.sums[SUM_GPU])
		html_number_cell(out, hours_figure(usage, SUM_GPU));
	html_number_cell(out, human_count(sums[SUM_JOBS]));
	html_number_cell(out, percent_label((double)sums[SUM_FAILED], (double)sums[SUM_JOBS]));
	html_number_cell(out, wait_figure(usage->wait_p50));
	html_number_cell(out, wait_figure(usage->wait_p95));
	html_close_row(out);
}

/* Sums up the rows that are left out, so that each column adds up to the whole. */
static void add_others(struct buf *out, const struct usages *groups,
		       const struct job_report *report)
{
	AUTO_FREE char *name = xprintf("%s others", human_count(groups->list.len - MOST_ROWS).text);
	struct usage others = { slice_of(name), .wait_p50 = JOB_UNKNOWN, .wait_p95 = JOB_UNKNOWN };

	for (size_t i = MOST_ROWS; i < groups->list.len; i++)
		for (int sum = 0; sum < USAGE_SUMS; sum++)
			others.sums[sum] += groups->list.at[i].sums[sum];
	add_row(out, &others, INFINITY, report);
}

static void add_table(struct buf *out, const char *heading, struct usages *groups,
		      const struct job_report *report)
{
	AUTO_FREE char *headings =
		xprintf("%s||>CPU hours|>Share|>CPU use%s|>Jobs|>Failed|>Median wait|>95%% within",
			heading, report->all.sums[SUM_GPU] ? "|>GPU hours" : "");
	bool has_others = groups->list.len > MOST_ROWS + 1;

	usages_sort_by_allocated(groups);
	html_open_table(out, headings);
	for (size_t i = 0; i < (has_others ? MOST_ROWS : groups->list.len); i++)
		add_row(out, &groups->list.at[i], size_of(groups->list.at, report), report);
	if (has_others)
		add_others(out, groups, report);
	html_close_table(out);
}

static void add_idle(struct buf *out, const char *resource, enum usage_sum used,
		     struct job_report *report)
{
	struct usages *groups = &report->per[report->who];
	uint64_t most = 0;

	buf_printf(out, "<h3>Idle %s</h3>\n", resource);
	usages_sort_by_idle(groups, used);
	for (size_t i = 0; i < MIN(groups->list.len, MOST_IDLE_ROWS); i++)
		most = MAX(most, groups->list.at[i].sums[used + 1]);
	html_open_table(
		out,
		report->who == SUBJECT_USER
			? "User|Idle, of all that was measured|>Idle hours|>Measured hours|>Use"
			: "Name|Idle, of all that was measured|>Idle hours|>Measured hours|>Use");
	for (size_t i = 0; i < MIN(groups->list.len, MOST_IDLE_ROWS); i++) {
		const struct usage *usage = &groups->list.at[i];
		double measured = (double)usage->sums[used + 1];

		if (!usage_idle(usage, used))
			break;
		html_open_row(out);
		html_text_cell(out, usage->value, NAME_COLUMNS);
		html_bar_cell(out, measured / (double)most, COLOUR_MAIN,
			      (double)usage_idle(usage, used) / measured, COLOUR_OTHER);
		html_number_cell(out, hours_label((int64_t)usage_idle(usage, used)));
		html_number_cell(out, hours_label((int64_t)usage->sums[used + 1]));
		html_number_cell(out, percent_label((double)usage->sums[used], measured));
		html_close_row(out);
	}
	html_close_table(out);
}

void report_add_usage(struct buf *out, struct job_report *report)
{
	bool has_idle_gpus = usage_idle(&report->all, SUM_USED_GPU);
	bool has_idle_cpus = usage_idle(&report->all, SUM_USED_CPU);
	size_t start = out->len;

	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		struct usages *groups = &report->per[tables[i].subject];

		if (groups->list.len < 2)
			continue;
		buf_adds(out, out->len == start ? "<h2>Who used what</h2>\n" : "");
		buf_printf(out, "<h3>%s</h3>\n", tables[i].title);
		add_table(out, tables[i].heading, groups, report);
	}
	if (has_idle_gpus || has_idle_cpus)
		buf_adds(out, "<h2>Allocated but idle</h2>\n");
	if (has_idle_gpus)
		add_idle(out, "GPUs", SUM_USED_GPU, report);
	if (has_idle_cpus)
		add_idle(out, "CPUs", SUM_USED_CPU, report);
}
