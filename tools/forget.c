#include "upkeep/forget.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "base/zone.h"
#include "job_table/table.h"
#include "tools/command.h"
#include "tools/upkeep.h"
#include "upkeep/seal.h"

struct forget_call {
	const char **sources; /* ended by NULL */
	const char *archive;  /* or NULL */
	int64_t before;       /* TIME_NONE if it is sources that go */
	struct expiry expiry;
	struct forget_order order;
	struct forget_report report;
};

static void forget_call_release(struct forget_call *c)
{
	free(c->sources);
	expiry_release(&c->expiry);
	id_list_release(&c->order.sources);
}

/* Works out what is to go, under the writers' lock. After an archive, that is what it holds. */
static int make_order(struct forget_call *c, struct store *store, struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;

	if (c->before == TIME_NONE)
		return upkeep_find_sources(store, c->sources, &c->order.sources, err);
	TRY(store_snapshot(store, &snapshot, err));
	TRY(c->archive ? 0 : expiry_plan(snapshot, c->before, &c->expiry, err));
	if (c->expiry.reread_time != snapshot->reread_time)
		return error_set(err, EAGAIN, "%s: it was rebuilt while the archive was written",
				 store_path(store));
	c->order.expiry = &c->expiry;
	return 0;
}

static int forget_all(struct forget_call *c, struct store *store, struct error *err)
{
	for (bool is_first = true;; is_first = false) {
		AUTO(writer_close_p) struct writer *writer = NULL;

		TRY(upkeep_lock(store, &writer, err));
		TRY(is_first ? make_order(c, store, err) : 0);
		TRY(forget(store, writer, &c->order, &c->report, err));
		if (!c->report.unfinished)
			return 0;
		complain("%s: the removed lines lie in too many stretches; compacting on the way",
			 store_path(store));
		TRY(upkeep_compact(store, err));
	}
}

static void tell_what_went(const struct forget_call *c)
{
	size_t sources = c->order.sources.ids.len;
	uint64_t lines = c->report.lines;
	AUTO_BUF what = { 0 };

	if (sources) {
		buf_printf(&what, "of %zu source%s", sources, plural(sources));
	} else {
		buf_adds(&what, "before ");
		time_print(&what, c->before);
	}
	printf("forgot %s line%s %s%s\n", human_count(lines).text, plural(lines), buf_string(&what),
	       lines ? "; `tallyfs compact` takes the text off the disk" : "");
}

static int tell_what_stays(const struct forget_call *c, struct store *store, struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;
	AUTO_LEARNED learned = { 0 };
	struct untimed_sources untimed = { 0 };

	TRY(store_snapshot(store, &snapshot, err));
	TRY(c->order.expiry ? expiry_count_untimed(&c->expiry, snapshot, &untimed, err) : 0);
	if (untimed.lines)
		printf("kept %s line%s in %s source%s without times; `forget --source` removes "
		       "those\n",
		       human_count(untimed.lines).text, plural(untimed.lines),
		       human_count(untimed.sources).text, plural(untimed.sources));
	if (c->report.lines && learned_get(snapshot, 0, &learned, err) > 0 && !learned.file.len)
		complain("the learned vocabulary may hold words of these lines; to be rid of them, "
			 "run `tallyfs learn` again before compact");
	return 0;
}

/* The store is closed meanwhile, as sealing opens it in a way of its own. */
static int write_archive(struct forget_call *c, char *path, struct store **store, struct error *err)
{
	struct seal_totals totals;

	store_close_p(store);
	*store = NULL;
	upkeep_watch_signals();
	TRY(seal_before(path, c->archive, c->before, &c->expiry, err));
	TRY(seal_totals(c->archive, &totals, err));
	upkeep_tell_copy("sealed", &totals);
	return upkeep_open(path, store, err);
}

/* At a terminal, asks about a time that is likely a slip. A script is taken at its word. */
static bool is_meant(const char *typed, int64_t before)
{
	bool is_future = before > time(NULL) * MICROS;
	AUTO_BUF when = { 0 };
	char answer[8];

	if (!(is_future || slice_ends(slice_of(typed), S("m"))) || !isatty(STDIN_FILENO) ||
	    !isatty(STDERR_FILENO))
		return true;
	time_print(&when, before);
	fprintf(stderr, "%s Forget all lines before %s for good? [y/N] ",
		is_future ? "That is in the future." : "m is minutes; three months are 90d.",
		buf_string(&when));
	return fgets(answer, sizeof(answer), stdin) && (*answer == 'y' || *answer == 'Y');
}

static int run(const struct call *call)
{
	const char *before = call_flag(call, "before");
	AUTO(store_close_p) struct store *store = NULL;
	AUTO(forget_call_release)
	struct forget_call c = { call_flag_values(call, "source"), call_flag(call, "archive"),
				 TIME_NONE };
	struct error err;

	if (c.archive && !before)
		return command_misused(call, "--archive needs --before TIME");
	if (!call->flags.len || (before && call->flags.len > 1 + (size_t) !!c.archive))
		return command_misused(call, "give either --source NAME or one --before TIME");
	if (upkeep_open(call->operands[0], &store, &err) < 0)
		return command_failed(&err);
	if (before && upkeep_parse_before(call, &c.before))
		return EXIT_USAGE;
	if (before && !c.archive && !is_meant(before, c.before)) {
		complain("nothing is forgotten");
		return EXIT_FAILED;
	}

	int status = c.archive ? write_archive(&c, call->operands[0], &store, &err) : 0;

	if (status >= 0 && forget_all(&c, store, &err) >= 0) {
		job_table_save(store);
		tell_what_went(&c);
		tell_what_stays(&c, store, &err); /* the work is done, whatever this meets */
		return EXIT_DONE;
	}
	if (c.report.lines)
		complain("%s; %s lines are forgotten, and the same command forgets the rest%s",
			 err.text, human_count(c.report.lines).text,
			 c.archive ? ", given a new name for the archive" : "");
	else
		complain("%s; nothing is forgotten", err.text);
	return EXIT_FAILED;
}

static void print_notes(void)
{
	puts("TIME is what by-time takes (2026-09, 2026-09-25T11:44, yesterday), in the store's\n"
	     "zone, or an age in s, m, h, d or w (90d). Lines before its start go. A job's own\n"
	     "files go with the job, or by their mtime if it has no end. Other lines without a\n"
	     "time stay. At a terminal, it asks first about minutes or a time in the future.");
}

const struct command forget_command = {
	.name = "forget",
	.operands = "STORE --source NAME | --before TIME",
	.summary = "Remove lines, and the records read from them",
	.min_operands = 1,
	.max_operands = 1,
	.flags =
		(const struct flag[]){
			{ "source", 0, "NAME", "all of this source; may be repeated" },
			{ "before", 0, "TIME", "the lines whose time is earlier" },
			{ "archive", 0, "DEST",
			  "first seal those lines in DEST, as seal --before does" },
			{ 0 },
		},
	.print_notes = print_notes,
	.run = run,
};
