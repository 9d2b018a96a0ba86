#include <malloc.h>
#include <signal.h>
#include <stdio.h>

#include "base/buf.h"
#include "base/units.h"
#include "base/zone.h"
#include "formats/logs/regex.h"
#include "ingest/ingest.h"
#include "ingest/stop.h"
#include "tools/command.h"
#include "tools/progress.h"
#include "tools/slurm/slurm.h"

static const struct flag flags[] = {
	{ "follow", 0, NULL, "go on as the files grow, rotate and appear, until stopped" },
	{ "poll", 0, NULL, "with --follow: look at the files in turn, and do without inotify" },
	{ "name", 0, "NAME",
	  "the source's name, or a prefix for a directory's or archive's files" },
	{ "format", 0, "NAME", "read every file as this format, and do not detect it" },
	{ "line-regex", 0, "RE", "read lines with the named groups time, host, level and message" },
	{ "tz", 0, "ZONE", "the zone of times that have none (default: local)" },
	{ "year", 0, "YEAR", "the first line's year, in logs that have none (default: by mtime)" },
	{ "host", 0, "HOST", "the host of lines that name none" },
	{ "job", 0, "ID", "the files are this job's output or counters" },
	{ "cluster", 0, "NAME", "the cluster of jobs whose records and lines name none" },
	{ "columns", 0, "A,B,...", "the columns of a table that has no usable header" },
	{ "pattern", 0, "PATTERN",
	  "take job and host from file names, as in perf-%j.csv; may repeat" },
	{ "threads", 0, "N", "how many threads build segments (default: one a core, up to 16)" },
	{ "strict", 0, NULL, "exit with status 1 after a warning too" },
	{ "slurm", 0, "N", "build N sealed shards in STORE, as a Slurm job array" },
	{ "sbatch", 0, "OPTION",
	  "with --slurm: an option for sbatch, as is all after --; may repeat" },
	{ "slurm-task", 0, "PLAN", "what --slurm runs on each node; not for use by hand" },
	{ 0 },
};

struct ingest_settings {
	struct ingest_options options;
	VEC(const char *) patterns;
	char *zone;
	unsigned shards;
};

static void settings_release(struct ingest_settings *s)
{
	vec_release(&s->patterns);
	free(s->zone);
}

/* Gives 0 if the flag is absent. */
static int parse_number(const struct call *call, const char *flag, unsigned least, unsigned most,
			unsigned *out)
{
	const char *text = call_flag(call, flag);
	uint64_t number = 0;

	if (text && (!slice_to_u64(slice_of(text), &number) || number < least || number > most))
		return command_misused(call, "--%s takes a number from %u to %u, not \"%s\"", flag,
				       least, most, text);
	*out = (unsigned)number;
	return EXIT_DONE;
}

static int parse_format(const struct call *call, struct read_options *read)
{
	AUTO_BUF names = { 0 };
	struct error err;

	read->format = call_flag(call, "format");
	read->line_regex = call_flag(call, "line-regex");
	if (read->format && read->line_regex && strcmp(read->format, "regex") != 0)
		return command_misused(call, "--format and --line-regex exclude each other");
	if (read->format && !read->line_regex && !strcmp(read->format, "regex"))
		return command_misused(call, "--format regex needs --line-regex");
	if (read->line_regex && line_regex_check(read->line_regex, &err) < 0)
		return command_misused(call, "%s", err.text);
	if (!read->format || reader_named(read->format))
		return EXIT_DONE;
	for (const struct reader *const *reader = readers; *reader; reader++)
		buf_printf(&names, "%s%s", names.len ? ", " : "", (*reader)->name);
	return command_misused(call, "unknown format \"%s\"; the formats are %s", read->format,
			       buf_string(&names));
}

static int parse_texts(const struct call *call, struct ingest_settings *s)
{
	const char *host = call_flag(call, "host");
	const char *zone = call_flag(call, "tz");

	vec_each(given, &call->flags) {
		if (given->flag->argument && !*given->value)
			return command_misused(call, "--%s cannot be empty", given->flag->name);
		if (strcmp(given->flag->name, "pattern") != 0)
			continue;
		if (name_pattern_check(given->value))
			return command_misused(call, "--pattern %s: %s", given->value,
					       name_pattern_check(given->value));
		vec_push(&s->patterns, given->value);
	}
	vec_push(&s->patterns, NULL);
	if (host && (strlen(host) > HOST_NAME_LIMIT || strpbrk(host, " \t\r\n")))
		return command_misused(call, "--host takes one name of at most %d bytes",
				       HOST_NAME_LIMIT);
	if (zone && !(s->zone = zone_parse(zone)))
		return command_misused(
			call,
			"unknown time zone \"%s\"; write it like Europe/Berlin, UTC or +02:00",
			zone);
	s->options.zone = s->zone;
	s->options.name = call_flag(call, "name");
	s->options.read.host = host;
	s->options.read.patterns = s->patterns.at;
	return EXIT_DONE;
}

static int parse_jobs(const struct call *call, struct read_options *read)
{
	read->job = call_flag(call, "job");
	read->cluster = call_flag(call, "cluster");
	read->columns = call_flag(call, "columns");

	struct slice rest = slice_of(read->job ? read->job : "0");
	struct job_id id;

	if (!job_id_take(&rest, &id) || (rest.len && *rest.ptr != '.'))
		return command_misused(
			call, "--job takes an id such as 21, 7_2 or 24+1, not \"%s\"", read->job);
	return EXIT_DONE;
}

static int parse_settings(const struct call *call, struct ingest_settings *s)
{
	unsigned year = 0;

	if (parse_texts(call, s) || parse_format(call, &s->options.read) ||
	    parse_jobs(call, &s->options.read) ||
	    parse_number(call, "threads", 1, INGEST_MOST_THREADS, &s->options.threads) ||
	    parse_number(call, "slurm", 1, SLURM_MOST_SHARDS, &s->shards) ||
	    parse_number(call, "year", 1970, 2105, &year))
		return EXIT_USAGE;
	s->options.read.year = (int)year;
	s->options.poll = call_flag(call, "poll");
	if (s->options.poll && !call_flag(call, "follow"))
		return command_misused(call, "--poll needs --follow");
	if (!s->shards && call_flag(call, "sbatch"))
		return command_misused(call, "--sbatch needs --slurm");
	if (s->shards && call_flag(call, "follow"))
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

/* Otherwise each thread's arena keeps the large blocks that it has freed. */
static void return_freed_memory(void)
{
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, 512 << 10);
	mallopt(M_TRIM_THRESHOLD, 1 << 20);
#endif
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

static int run(const struct call *call)
{
	AUTO(store_close_p) struct store *store = NULL;
	AUTO(settings_release) struct ingest_settings settings = { 0 };
	struct ingest_report report = { .say = say };
	bool follows = call_flag(call, "follow");
	struct error err;

	if (parse_settings(call, &settings))
		return EXIT_USAGE;
	if (settings.shards)
		return slurm_submit(call, &settings.options, settings.shards);
	return_freed_memory();
	if (call_flag(call, "slurm-task"))
		return slurm_task(call, &settings.options, settings.zone);
	if (store_open(call->operands[0], &(struct store_options){ .write = true, .create = true },
		       &store, &err) < 0)
		return command_failed(&err);
	if (settings.zone)
		zone_use(settings.zone);
	catch_signals(follows);
	report.context = progress_start(&report, !follows);

	int status = (follows ? ingest_follow : ingest_run)(store, call->operands + 1,
							    call->operand_count - 1,
							    &settings.options, &report, &err);

	print_totals(&report, progress_stop(report.context));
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
