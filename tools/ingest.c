#include <stdio.h>

#include "base/buf.h"
#include "base/units.h"
#include "ingest/ingest.h"
#include "tools/command.h"
#include "tools/progress.h"

static const struct flag flags[] = {
	{ "name", 0, "NAME",
	  "the source's name, or a prefix for a directory's or archive's files" },
	{ "threads", 0, "N", "how many threads build segments (default: one a core, up to 16)" },
	{ "strict", 0, NULL, "exit with status 1 after a warning too" },
	{ 0 },
};

static int parse_options(const struct call *call, struct ingest_options *options)
{
	const char *threads = call_flag(call, "threads");
	uint64_t number = 0;

	if (threads &&
	    (!slice_to_u64(slice_of(threads), &number) || !number || number > INGEST_MOST_THREADS))
		return command_misused(call, "--threads takes a number from 1 to %d, not \"%s\"",
				       INGEST_MOST_THREADS, threads);
	options->threads = (unsigned)number;
	options->name = call_flag(call, "name");
	if (options->name && !*options->name)
		return command_misused(call, "--name cannot be empty");
	return EXIT_DONE;
}

static void say(void *progress, enum severity severity, const char *message)
{
	progress_pause(progress);
	complain("%s%s", severity == SEVERITY_WARNING ? "warning: " : "", message);
	progress_resume(progress);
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
	add_count(&out, report->files_empty, "empty file", "");
	add_count(&out, report->files_skipped, "file", " skipped");
	add_count(&out, report->warnings, "warning", "");
	add_count(&out, report->failures, "input", " failed");
	puts(buf_string(&out));
}

static int run(const struct call *call)
{
	AUTO(store_close_p) struct store *store = NULL;
	struct ingest_options options = { 0 };
	struct ingest_report report = { .say = say };
	struct error err;

	if (parse_options(call, &options))
		return EXIT_USAGE;
	if (store_open(call->operands[0], &(struct store_options){ .write = true }, &store, &err) <
	    0)
		return command_failed(&err);
	report.context = progress_start(&report);

	int status = ingest_run(store, call->operands + 1, call->operand_count - 1, &options,
				&report, &err);

	print_totals(&report, progress_stop(report.context));
	if (status < 0)
		return command_failed(&err);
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
	.notes = "STORE is a directory on a local disk, and is created if need be. Ingesting again "
		 "is\n"
		 "safe: only lines that the store lacks are added.\n",
	.run = run,
};
