/* The report's sections on how jobs ended, and on those that still wait. */
#include "fs/views/job_sets/figures.h"
#include "fs/views/report/report.h"
#include "jobs/why/cause.h"

enum { MOST_REASONS = 8, WORDS_COLUMNS = 60 };

/* Each can follow "12 jobs". */
static const char *const plain_causes[CAUSE_COUNT] = {
	[CAUSE_UNKNOWN] = "left no sign of why they ended",
	[CAUSE_TIME_LIMIT] = "reached their time limit",
	[CAUSE_CANCELLED] = "were cancelled",
	[CAUSE_PREEMPTED] = "made way for other jobs",
	[CAUSE_DEPENDENCY] = "depended on a job that failed",
	[CAUSE_REJECTED] = "were refused by the scheduler",
	[CAUSE_NODE_FAILURE] = "lost a node",
	[CAUSE_LAUNCH] = "could not be started",
	[CAUSE_GPU_FAULT] = "met a fault of GPU hardware",
	[CAUSE_MEMORY] = "ran out of memory",
	[CAUSE_GPU_MEMORY] = "ran out of GPU memory",
	[CAUSE_GPU_ERROR] = "had an error in GPU software",
	[CAUSE_COLLECTIVE_TIMEOUT] = "timed out between their processes",
	[CAUSE_NETWORK] = "had a network error",
	[CAUSE_STORAGE] = "met a full disk, a quota or an I/O error",
	[CAUSE_MISSING_SOFTWARE] = "lacked a program or library",
	[CAUSE_MISSING_FILE] = "lacked a file",
	[CAUSE_PERMISSION] = "were denied access",
	[CAUSE_LICENCE] = "got no licence",
	[CAUSE_BAD_CONFIG] = "had wrong arguments or settings",
	[CAUSE_NUMERICAL] = "diverged or did not converge",
	[CAUSE_CRASH] = "crashed",
	[CAUSE_PROGRAM_ERROR] = "stopped at an error in the program",
};

const char *cause_in_words(struct slice name)
{
	enum cause cause = cause_named(name);

	return cause < CAUSE_COUNT ? plain_causes[cause] : NULL;
}

static void add_count_cells(struct buf *out, const struct usage *usage, uint64_t most,
			    const struct job_report *report, const char *colour)
{
	html_bar_cell(out, (double)usage->sums[SUM_JOBS] / (double)most, colour, 0, NULL);
	html_number_cell(out, human_count(usage->sums[SUM_JOBS]));
	html_number_cell(out, percent_label((double)usage->sums[SUM_JOBS],
					    (double)report->all.sums[SUM_JOBS]));
	html_number_cell(out, hours_figure(usage, SUM_CPU));
	if (report->all.sums[SUM_GPU])
		html_number_cell(out, hours_figure(usage, SUM_GPU));
	html_close_row(out);
}

static void open_table(struct buf *out, const char *first, const struct job_report *report)
{
	AUTO_FREE char *headings = xprintf("%s||>Jobs|>Share|>CPU hours%s", first,
					   report->all.sums[SUM_GPU] ? "|>GPU hours" : "");

	html_open_table(out, headings);
}

static void add_states(struct buf *out, const struct job_report *report)
{
	const struct usages *states = &report->per[SUBJECT_STATE];

	open_table(out, "State", report);
	vec_each(state, &states->list) {
		html_open_row(out);
		html_text_cell(out, state->value, WORDS_COLUMNS);
		add_count_cells(out, state, states->list.at->sums[SUM_JOBS], report,
				state->sums[SUM_FAILED]                  ? COLOUR_BAD
				: slice_eq(state->value, S("COMPLETED")) ? COLOUR_MAIN
									 : COLOUR_OTHER);
	}
	html_close_table(out);
}

static void add_causes(struct buf *out, const struct job_report *report)
{
	uint64_t most = 0;

	vec_each(cause, &report->per[SUBJECT_CAUSE].list) {
		if (!cause_in_words(cause->value))
			continue;
		if (!most) {
			buf_adds(out, "<h3>Why jobs did not succeed</h3>\n");
			open_table(out, "Cause|Jobs that", report);
			most = cause->sums[SUM_JOBS];
		}
		html_open_row(out);
		html_text_cell(out, cause->value, WORDS_COLUMNS);
		html_text_cell(out, slice_of(cause_in_words(cause->value)), WORDS_COLUMNS);
		add_count_cells(out, cause, most, report,
				cause->sums[SUM_FAILED] ? COLOUR_BAD : COLOUR_OTHER);
	}
	if (most)
		html_close_table(out);
}

void report_add_outcomes(struct buf *out, const struct job_report *report)
{
	buf_adds(out, "<h2>How jobs ended</h2>\n");
	add_states(out, report);
	add_causes(out, report);
}

void report_add_waiting(struct buf *out, const struct job_report *report)
{
	const struct job_activity *activity = &report->activity;
	size_t shown = MIN(activity->waiting.len, MOST_REASONS);

	if (!shown)
		return;
	buf_adds(out, "<h3>Still waiting</h3>\n");
	html_open_table(out, "Reason||>Jobs|>The oldest was submitted");
	for (const struct waiting_reason *r = activity->waiting.at;
	     r < activity->waiting.at + shown; r++) {
		html_open_row(out);
		html_text_cell(out, intern_text(&activity->reasons, r->text), WORDS_COLUMNS);
		html_bar_cell(out, (double)r->jobs / (double)activity->waiting.at->jobs,
			      COLOUR_LIGHT, 0, NULL);
		html_number_cell(out, human_count(r->jobs));
		html_number_cell(out, minute_figure(r->oldest));
		html_close_row(out);
	}
	html_close_table(out);
	html_add_rest(out, activity->waiting.len - shown, " reasons");
}
