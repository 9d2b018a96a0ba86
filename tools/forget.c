#include "upkeep/forget.h"

#include <stdio.h>
#include <time.h>

#include "base/escape.h"
#include "base/units.h"
#include "base/zone.h"
#include "query/period.h"
#include "tools/command.h"
#include "tools/upkeep.h"

static int parse_before(struct slice text, int64_t *before, struct error *err)
{
	struct slice age = text;
	int64_t now = time(NULL);
	AUTO_BUF day = { 0 };
	struct period period;

	slice_skip(&age, S("last-"));
	if (period_ago(age, now, before)) {
		*before *= MICROS;
		return 0;
	}
	if (slice_find(text, S("..")))
		return error_set(err, EINVAL, "--before takes one time, not the range \"%.*s\"",
				 FMT(text));
	if (!period_day(text, now, &day))
		unescape_name(&day, text);
	TRY(period_parse(buf_slice(&day), &period, err));
	*before = period_start(&period);
	return 0;
}

static int forget_all(const struct call *call, struct store *store, struct forget_order *order,
		      struct forget_report *report, struct error *err)
{
	AUTO_FREE const char **names = call_flag_values(call, "source");

	for (;;) {
		AUTO(writer_close_p) struct writer *writer = NULL;

		TRY(upkeep_lock(store, &writer, err));
		TRY(order->sources.ids.len
			    ? 0
			    : upkeep_find_sources(store, names, &order->sources, err));
		TRY(forget(store, writer, order, report, err));
		if (!report->unfinished)
			return 0;
		complain("%s: the removed lines lie in too many stretches; compacting on the way",
			 store_path(store));
		TRY(upkeep_compact(store, err));
	}
}

static void tell(struct store *store, const struct forget_order *order, uint64_t lines)
{
	AUTO_DROP struct snapshot *snapshot = NULL;
	AUTO_LEARNED learned = { 0 };
	AUTO_BUF what = { 0 };
	struct error ignored; /* the work is done */

	if (order->sources.ids.len) {
		buf_printf(&what, "of %zu source%s", order->sources.ids.len,
			   plural(order->sources.ids.len));
	} else {
		buf_adds(&what, "before ");
		time_print(&what, order->before);
	}
	printf("forgot %s line%s %s%s\n", human_count(lines).text, plural(lines), buf_string(&what),
	       lines ? "; `tallyfs compact` takes the text off the disk" : "");
	if (lines && store_snapshot(store, &snapshot, &ignored) >= 0 &&
	    learned_get(snapshot, 0, &learned, &ignored) > 0 && !learned.file.len)
		complain("the learned vocabulary may hold words of these lines; to be rid of them, "
			 "run `tallyfs learn` again before compact");
}

static int run(const struct call *call)
{
	const char *before = call_flag(call, "before");
	AUTO(store_close_p) struct store *store = NULL;
	struct forget_order order = { 0 };
	struct forget_report report = { 0 };
	struct error err;

	if (!call->flags.len || (before && call->flags.len > 1))
		return command_misused(call, "give either --source NAME or one --before TIME");
	if (upkeep_open(call->operands[0], &store, &err) < 0)
		return command_failed(&err);
	if (before && parse_before(slice_of(before), &order.before, &err) < 0)
		return command_misused(call, "%s; an age is written as 90d", err.text);

	int status = forget_all(call, store, &order, &report, &err);

	if (status >= 0)
		tell(store, &order, report.lines);
	else if (report.lines)
		complain("%s; %s lines are forgotten, and the same command forgets the rest",
			 err.text, human_count(report.lines).text);
	else
		complain("%s; nothing is forgotten", err.text);
	vec_release(&order.sources.ids);
	return status < 0 ? EXIT_FAILED : EXIT_DONE;
}

static void print_notes(void)
{
	puts("TIME is what by-time takes (2026-09, 2026-09-25T11:44, yesterday), in the store's\n"
	     "zone, or an age in s, m, h, d or w (90d). Lines before its start go. A row of "
	     "counters\n"
	     "has the time of its sample. Lines without a time stay.");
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
			{ 0 },
		},
	.print_notes = print_notes,
	.run = run,
};
