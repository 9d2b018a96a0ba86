/* The head of the report: a tile for each main figure, and what stands out, in sentences. */
#include <math.h>

#include "fs/views/job_sets/figures.h"
#include "fs/views/report/report.h"

enum { NAME_COLUMNS = 40, MOST_SUSPECTS = 3, EVIDENCE_COLUMNS = 120 };

static void add_tile(struct buf *out, struct label figure, const char *what, struct label detail,
		     const char *detail_words)
{
	buf_printf(out, "<div class=\"tile\"><b>%s</b>%s", figure.text, what);
	if (strcmp(detail.text, NO_FIGURE.text))
		buf_printf(out, "<span>%s %s</span>", detail.text, detail_words);
	buf_adds(out, "</div>\n");
}

static struct label share(uint64_t part, uint64_t whole)
{
	return percent_label((double)part, (double)whole);
}

static const char *used_words(uint64_t measured, uint64_t allocated)
{
	return measured < allocated / 10 * 9 ? "used, where measured" : "used";
}

static void add_tiles(struct buf *out, const struct job_report *report)
{
	const struct usage *all = &report->all;
	const uint64_t *sums = all->sums;

	buf_adds(out, "<div class=\"tiles\">\n");
	add_tile(out, human_count(sums[SUM_JOBS]), sums[SUM_JOBS] == 1 ? "job" : "jobs",
		 share(sums[SUM_FAILED], sums[SUM_JOBS]), "failed");
	if (sums[SUM_CPU])
		add_tile(out, hours_figure(all, SUM_CPU), "CPU hours",
			 share(sums[SUM_USED_CPU], sums[SUM_MEASURED_CPU]),
			 used_words(sums[SUM_MEASURED_CPU], sums[SUM_CPU]));
	if (sums[SUM_GPU])
		add_tile(out, hours_figure(all, SUM_GPU), "GPU hours",
			 share(sums[SUM_USED_GPU], sums[SUM_MEASURED_GPU]),
			 used_words(sums[SUM_MEASURED_GPU], sums[SUM_GPU]));
	if (all->wait_p50 != JOB_UNKNOWN)
		add_tile(out, wait_figure(all->wait_p50), "median wait", wait_figure(all->wait_p95),
			 "or less for 95%");
	if (report->survey && !isnan(report->nodes.availability))
		add_tile(out, availability_label(report->nodes.availability), "node availability",
			 human_count(report->survey->outages.len),
			 report->survey->outages.len == 1 ? "outage" : "outages");
	buf_adds(out, "</div>\n");
}

static void add_name(struct buf *out, struct slice name)
{
	buf_adds(out, "<b>");
	html_add_text(out, name, NAME_COLUMNS);
	buf_adds(out, "</b>");
}

static void add_failures(struct buf *out, const struct job_report *report)
{
	const uint64_t *sums = report->all.sums;
	const struct usage *commonest = NULL;

	if (!sums[SUM_FAILED])
		return;
	buf_printf(out, "<li>%s of %s job%s failed.", human_count(sums[SUM_FAILED]).text,
		   human_count(sums[SUM_JOBS]).text, plural(sums[SUM_JOBS]));
	if (sums[SUM_FAILED_CPU])
		buf_printf(out, " Runs that failed took %s of the CPU hours.",
			   share(sums[SUM_FAILED_CPU], sums[SUM_CPU]).text);
	vec_each(cause, &report->per[SUBJECT_CAUSE].list)
		if (cause_in_words(cause->value) && !slice_eq(cause->value, S("unknown")) &&
		    cause->sums[SUM_FAILED] > (commonest ? commonest->sums[SUM_FAILED] : 1))
			commonest = cause;
	if (commonest)
		buf_printf(out, " The most common known cause: %s jobs <b>%s</b>.",
			   human_count(commonest->sums[SUM_FAILED]).text,
			   cause_in_words(commonest->value));
	buf_adds(out, "</li>\n");
}

static void add_largest(struct buf *out, const struct job_report *report)
{
	enum subject subject =
		report->per[SUBJECT_ACCOUNT].list.len > 1 ? SUBJECT_ACCOUNT : SUBJECT_USER;
	const struct usages *groups = &report->per[subject];
	const struct usage *largest = groups->list.at;

	if (groups->list.len < 2 || !report->all.sums[SUM_CPU])
		return;
	vec_each(group, &groups->list)
		largest = group->sums[SUM_CPU] > largest->sums[SUM_CPU] ? group : largest;
	if (!largest->value.len)
		return;
	buf_printf(out, "<li>The largest of %s %s, ", human_count(groups->list.len).text,
		   subject == SUBJECT_USER ? "users" : "accounts");
	add_name(out, largest->value);
	buf_printf(out, ", had %s of the CPU hours.</li>\n",
		   share(largest->sums[SUM_CPU], report->all.sums[SUM_CPU]).text);
}

static void add_idle(struct buf *out, const char *resource, enum usage_sum used,
		     const struct job_report *report)
{
	const struct usages *groups = &report->per[report->who];
	const struct usage *worst = groups->list.at;
	uint64_t idle = usage_idle(&report->all, used);
	uint64_t all_idle = 0;

	if (!idle)
		return;
	buf_printf(out,
		   "<li>%s %s hours were allocated but idle, or %s of those that were measured.",
		   hours_label((int64_t)idle).text, resource,
		   share(idle, report->all.sums[used + 1]).text);
	vec_each(group, &groups->list) {
		worst = usage_idle(group, used) > usage_idle(worst, used) ? group : worst;
		all_idle += usage_idle(group, used);
	}
	if (groups->list.len > 1 && worst->value.len) {
		buf_adds(out, report->who == SUBJECT_USER ? " The jobs of " : " The jobs named ");
		add_name(out, worst->value);
		buf_printf(out, " had the most, with %s.",
			   share(usage_idle(worst, used), all_idle).text);
	}
	buf_adds(out, "</li>\n");
}

static void add_nodes(struct buf *out, const struct job_report *report)
{
	const struct nodes_overview *nodes = &report->nodes;
	size_t outages = report->survey->outages.len;

	for (size_t i = 0; i < MIN(nodes->troubled.len, MOST_SUSPECTS); i++) {
		if (!nodes->troubled.at[i]->suspect.len)
			break;
		buf_adds(out, "<li>Node ");
		add_name(out, nodes->troubled.at[i]->name);
		buf_adds(out, " fails jobs more often than chance allows: ");
		html_add_text(out, nodes->troubled.at[i]->suspect, EVIDENCE_COLUMNS);
		buf_adds(out, ".</li>\n");
	}
	if (!outages)
		return;
	buf_printf(out, "<li>%s outage%s cost %s of node time", human_count(outages).text,
		   plural(outages), human_duration((uint64_t)nodes->down_seconds).text);
	if (nodes->jobs_killed > 0)
		buf_printf(out, " and killed %s job%s",
			   human_count((uint64_t)nodes->jobs_killed).text,
			   plural((uint64_t)nodes->jobs_killed));
	buf_printf(out, ". At the end, %s of %s node%s %s out of service.</li>\n",
		   human_count(nodes->out.len).text, human_count(report->survey->nodes.len).text,
		   plural(report->survey->nodes.len), nodes->out.len == 1 ? "was" : "were");
}

void report_add_overview(struct buf *out, const struct job_report *report)
{
	AUTO_BUF findings = { 0 };

	add_tiles(out, report);
	add_failures(&findings, report);
	add_largest(&findings, report);
	add_idle(&findings, "GPU", SUM_USED_GPU, report);
	add_idle(&findings, "CPU", SUM_USED_CPU, report);
	if (report->survey)
		add_nodes(&findings, report);
	if (findings.len)
		buf_printf(out, "<ul>\n%s</ul>\n", buf_string(&findings));
}
