#include "fs/views/report/report.h"

#include "base/hostlist.h"
#include "fs/views/job_sets/figures.h"
#include "fs/views/job_sets/jobs.h"

enum { PATH_COLUMNS = 200 };

struct label hours_figure(const struct usage *usage, enum usage_sum sum)
{
	int64_t millis = usage_known(usage, sum);

	return millis == JOB_UNKNOWN ? NO_FIGURE : hours_label(millis);
}

struct label wait_figure(int64_t millis)
{
	return millis == JOB_UNKNOWN ? NO_FIGURE : wait_label(millis);
}

struct label minute_figure(int64_t time)
{
	struct label label = time == TIME_NONE ? NO_FIGURE : moment_label(time / MICROS);

	label.text[strlen("2026-12-25 11:44")] = '\0';
	return label;
}

static void report_release(struct job_report *report)
{
	for (size_t i = 0; i < COUNT_OF(report->per); i++)
		usages_release(&report->per[i]);
	job_activity_release(&report->activity);
	nodes_overview_release(&report->nodes);
	shared_drop(report->survey);
}

/*
 * Surveys the nodes on which the jobs ran, or all that the path names if it has only nodes and
 * times.
 */
static int survey_nodes(struct job_report *report, const struct job_set *set, struct error *err)
{
	const struct node *dir = report->dir;
	AUTO_DROP struct filter *own = filter_new(dir->filter, SUBJECT_HOST, false);
	AUTO(hostset_release) struct hostset nodes = { 0 };
	bool is_narrowed = dir->query;

	filter_each(step, dir->filter)
		is_narrowed |= step->subject != SUBJECT_TIME && step->subject != SUBJECT_HOST;
	if (is_narrowed)
		TRY(job_set_values(set, SUBJECT_HOST, &nodes, err));
	for (uint32_t i = 0; i < intern_count(&nodes.names); i++)
		intern(&own->texts, host_short_name(intern_text(&nodes.names, i)));
	TRY(node_survey_of(dir->snapshot, is_narrowed ? own : dir->filter, dir->path,
			   &report->survey, err));
	report->nodes = nodes_overview_of(report->survey);
	return 0;
}

static int work_out(struct job_report *report, struct error *err)
{
	static const enum subject subjects[] = { SUBJECT_STATE,   SUBJECT_CAUSE,     SUBJECT_USER,
						 SUBJECT_ACCOUNT, SUBJECT_PARTITION, SUBJECT_QOS,
						 SUBJECT_CLUSTER };
	AUTO_JOB_SET set = { 0 };

	TRY(node_job_set(report->dir, WITH_CAUSES, &set, err));
	TRY(usage_total(&set, &report->all, err));
	for (size_t i = 0; i < COUNT_OF(subjects); i++)
		TRY(usage_per(&set, subjects[i], &report->per[subjects[i]], err));
	report->who = report->per[SUBJECT_USER].list.len == 1 ? SUBJECT_NAME : SUBJECT_USER;
	if (report->who == SUBJECT_NAME)
		TRY(usage_per(&set, SUBJECT_NAME, &report->per[SUBJECT_NAME], err));
	TRY(job_activity_run(&report->activity, &set, err));
	/* The nodes tell of other users' jobs. */
	return node_may_be_owned(report->dir) ? 0 : survey_nodes(report, &set, err);
}

/* Such as "Report on jobs of user ann on cluster alpha". */
static void add_title(struct buf *title, const struct job_report *report)
{
	static const struct {
		enum subject subject;
		const char *words;
	} parts[] = {
		{ SUBJECT_USER, " of user " },
		{ SUBJECT_ACCOUNT, " of account " },
		{ SUBJECT_PARTITION, " in partition " },
		{ SUBJECT_CLUSTER, " on cluster " },
	};

	buf_adds(title, "Report on jobs");
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		const struct usages *groups = &report->per[parts[i].subject];
		bool is_chosen = parts[i].subject == SUBJECT_CLUSTER;

		filter_each(step, report->dir->filter)
			is_chosen |= step->subject == parts[i].subject;
		if (!is_chosen || groups->list.len != 1 || !groups->list.at->value.len)
			continue;
		buf_adds(title, parts[i].words);
		buf_add(title, groups->list.at->value);
	}
}

static void add_head(struct buf *out, const struct job_report *report)
{
	struct interval period = report->activity.period;
	AUTO_BUF title = { 0 };

	add_title(&title, report);
	html_open_page(out, buf_slice(&title));
	if (period.first != TIME_NONE) {
		AUTO_FREE char *text = period_label(period.first / MICROS, period.last / MICROS);

		buf_printf(out, "<p>%s</p>\n", text);
	}
	if (report->dir->filter || report->dir->query) {
		buf_adds(out, "<p class=\"note\">Chosen by ");
		html_add_text(out, slice_of(report->dir->path), PATH_COLUMNS);
		buf_adds(out, "</p>\n");
	}
}

static void add_notes(struct buf *out, const struct job_report *report)
{
	AUTO_BUF gaps = { 0 };

	usage_describe_gaps(&gaps, &report->all);
	buf_printf(
		out,
		"<h2>About these figures</h2>\n<p class=\"note\">Hours are allocated time, over "
		"all runs of a job and within the period. Use is the share of it that a job kept "
		"busy, where that was measured. A job has failed if it ended with an error, ran "
		"out of time or memory, or lost a node; one that was cancelled has not. A cause "
		"is the first fatal event in a job's records, logs and output. A dash stands for "
		"what is not known. %s</p>\n<p class=\"note\">Made by tallyfs.</p>\n",
		buf_string(&gaps));
}

static int report_render(const struct node *file, struct rendering *rendering, struct error *err)
{
	AUTO(report_release) struct job_report report = { file->parent };
	struct buf *out = rendering_text(rendering);

	TRY(work_out(&report, err));
	add_head(out, &report);
	if (report.all.sums[SUM_JOBS]) {
		report_add_overview(out, &report);
		report_add_trends(out, &report);
		report_add_outcomes(out, &report);
		report_add_waiting(out, &report);
		report_add_usage(out, &report);
	} else {
		buf_adds(out, "<p>There are no such jobs.</p>\n");
	}
	report_add_nodes(out, &report);
	add_notes(out, &report);
	html_close_page(out);
	return 0;
}

const struct node_type report_file = { NODE_FILE, .render = report_render };
