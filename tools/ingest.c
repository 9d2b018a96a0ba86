#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/cancel.h"
#include "base/units.h"
#include "db/writer.h"
#include "ingest/ingest.h"
#include "ingest/stop.h"
#include "job_table/table.h"
#include "jobs/zone_advice.h"
#include "tools/command.h"
#include "tools/progress.h"
#include "tools/reading_flags.h"
#include "tools/rewrite.h"
#include "tools/slurm/slurm.h"

static const struct flag flags[] = {
	{ "follow", 0, NULL, "go on as the files grow, rotate and appear, until stopped" },
	{ "poll", 0, NULL, "with --follow: look at the files in turn, and do without inotify" },
	{ "name", 0, "NAME",
	  "the source's name, or a prefix for a directory's or archive's files" },
	READING_FLAGS,
	{ "strict", 0, NULL, "exit with status 1 after a warning too" },
	{ "slurm", 0, "N", "build N sealed shards in STORE, as a Slurm job array" },
	{ "sbatch", 0, "OPTION",
	  "with --slurm: an option for sbatch, as is all after --; may repeat" },
	{ "slurm-task", 0, "PLAN", "what --slurm runs on each node; not for use by hand" },
	{ 0 },
};

static int parse_settings(const struct call *call, struct reading_flags *s, unsigned *shards)
{
	if (reading_flags_parse(call, s) ||
	    call_number(call, "slurm", 1, SLURM_MOST_SHARDS, shards))
		return EXIT_USAGE;
	s->options.name = call_flag(call, "name");
	s->options.poll = call_flag(call, "poll");
	if (s->options.poll && !call_flag(call, "follow"))
		return command_misused(call, "--poll needs --follow");
	if (!*shards && call_flag(call, "sbatch"))
		return command_misused(call, "--sbatch needs --slurm");
	if (*shards && call_flag(call, "follow"))
		return command_misused(
			call,
			"--slurm and --follow exclude each other: a sealed shard cannot grow");
	return EXIT_DONE;
}

static void print_notes(void)
{
	puts("STORE is a directory on a local disk, and is created if need be. Ingesting again is\n"
	     "safe: only lines that the store lacks are added.\n\n"
	     "With --slurm, STORE and the inputs are on a filesystem that the nodes share, and "
	     "the\n"
	     "same command again redoes the shards that failed.\n\nFormats:");
	for (const struct reader *const *reader = readers; *reader; reader++)
		printf("  %-23s %s\n", (*reader)->name, (*reader)->summary);
}

static void add_count(struct buf *out, uint64_t count, const char *noun, const char *rest)
{
	if (count)
		buf_printf(out, "; %s %s%s%s", human_count(count).text, noun, plural(count), rest);
}

static void print_totals(const struct ingest_report *report, double seconds)
{
	AUTO_BUF out = { 0 };

	buf_printf(&out, "stored %s line%s (%s) from %s file%s in %.2f s",
		   human_count(report->lines).text, plural(report->lines),
		   human_bytes(report->bytes).text, human_count(report->files_added).text,
		   plural(report->files_added), seconds);
	add_count(&out, report->files_known, "file", " already stored");
	add_count(&out, report->files_read_again, "file", " read again with the new options");
	add_count(&out, report->files_empty, "empty file", "");
	add_count(&out, report->files_skipped, "file", " skipped");
	add_count(&out, report->warnings, "warning", "");
	add_count(&out, report->failures, "input", " failed");
	puts(buf_string(&out));
}

/* A second signal ends the process at once. One that is ignored, as by nohup, stays so. */
static void stop_on(int number)
{
	struct sigaction action = { .sa_handler = stop_request,
				    .sa_flags = SA_RESTART | SA_RESETHAND };
	struct sigaction old;

	if (!sigaction(number, NULL, &old) && (old.sa_handler != SIG_IGN || number != SIGHUP))
		sigaction(number, &action, NULL);
}

static void catch_signals(bool follows)
{
	stop_prepare();
	stop_on(SIGTERM);
	stop_on(SIGINT);
	if (!follows) {
		stop_on(SIGHUP);
		return;
	}
	sigaction(SIGHUP, &(struct sigaction){ .sa_handler = stop_nudge, .sa_flags = SA_RESTART },
		  NULL);
	signal(SIGPIPE, SIG_IGN); /* nobody may be left to read the messages */
	signal(SIGIO, SIG_IGN);   /* a lease tells whether a file still has a writer */
}

/* This only advises, so what it cannot read is left for the views to report. */
static void warn_of_zones(struct store *store, struct ingest_report *report)
{
	AUTO_DROP struct snapshot *snapshot = NULL;
	AUTO_BUF advice = { 0 };
	struct error ignored;

	if (!report->lines || store_snapshot(store, &snapshot, &ignored) < 0)
		return;
	zone_advice_for_lines(snapshot, snapshot->lines - MIN(snapshot->lines, report->lines),
			      &advice, &ignored);
	report->warnings += advice.len > 0;
	for (struct slice rest = buf_slice(&advice), row;
	     rest.len && slice_next(&rest, '\n', &row);)
		complain("%.*s", (int)row.len, row.ptr);
}

static int read_again(struct store *store, const struct id_list *sources,
		      const struct ingest_options *options, struct ingest_report *report,
		      struct error *err)
{
	AUTO(writer_close_p) struct writer *writer = NULL;
	struct rebuild_order order = { sources, { options->threads, options->batch_bytes } };
	struct rebuild_report done = { { report->say, report->context } };

	TRY(writer_open(store, true, &writer, err));
	TRY(rebuild_store(store, NULL, false, &order, &done, err));
	report->warnings += done.ingest.warnings;
	return 0;
}

static bool is_stopping(UNUSED void *context)
{
	return stop_requested();
}

static void save_jobs(struct store *store)
{
	cancel_watch(is_stopping, NULL);
	job_table_save(store);
	cancel_watch(NULL, NULL);
}

/* Whether any path leads somewhere. If not, it says so of each. */
static bool has_inputs(const struct call *call)
{
	for (size_t i = 1; i < call->operand_count; i++)
		if (!strcmp(call->operands[i], "-") || !access(call->operands[i], F_OK))
			return true;
	for (size_t i = 1; i < call->operand_count; i++)
		if (access(call->operands[i], F_OK))
			complain("%s: %s", call->operands[i], strerror(errno));
	return false;
}

static int run(const struct call *call)
{
	AUTO(store_close_p) struct store *store = NULL;
	AUTO(reading_flags_release) struct reading_flags settings = { 0 };
	unsigned shards;
	struct ingest_report report = { .say = progress_say };
	bool follows = call_flag(call, "follow");
	struct error err;

	if (parse_settings(call, &settings, &shards))
		return EXIT_USAGE;
	if (shards)
		return slurm_submit(call, &settings.options, shards);
	if (call_flag(call, "slurm-task"))
		return slurm_task(call, &settings.options);
	if (!follows && access(call->operands[0], F_OK) && !has_inputs(call))
		return EXIT_FAILED;
	settings.options.read_again = read_again;
	settings.options.catch_up = save_jobs;
	if (upgrade_stores(call->operands, 1, &err) < 0 ||
	    store_open(
		    call->operands[0],
		    &(struct store_options){ .write = true, .create = true, .cache = UPKEEP_CACHE },
		    &store, &err) < 0)
		return command_failed(&err);
	catch_signals(follows);
	report.context = progress_start(&report, !follows);

	int status = (follows ? ingest_follow : ingest_run)(store, call->operands + 1,
							    call->operand_count - 1,
							    &settings.options, &report, &err);

	if (status >= 0 && !stop_requested())
		save_jobs(store);

	double seconds = progress_stop(report.context);

	if (status >= 0)
		warn_of_zones(store, &report);
	print_totals(&report, seconds);
	if (status < 0 && status != -EINTR)
		return command_failed(&err);
	if (status < 0 || (follows && stop_requested())) {
		complain("stopped by a signal; the store is intact, and the same command goes on "
			 "from where this one ended");
		return follows ? EXIT_DONE : EXIT_FAILED;
	}
	return report.failures || (report.warnings && call_flag(call, "strict")) ? EXIT_FAILED
										 : EXIT_DONE;
}

const struct command ingest_command = {
	.name = "ingest",
	.operands = "STORE PATH...",
	.summary = "Store files, directories, archives or - (standard input)",
	.min_operands = 2,
	.max_operands = SIZE_MAX,
	.flags = flags,
	.print_notes = print_notes,
	.run = run,
};
