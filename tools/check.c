#include "upkeep/check/check.h"

#include <stdio.h>

#include "base/escape.h"
#include "base/units.h"
#include "base/zone.h"
#include "db/disk/store_paths.h"
#include "db/writer.h"
#include "job_table/saved.h"
#include "tools/command.h"
#include "tools/rewrite.h"
#include "tools/upkeep.h"
#include "union/union.h"
#include "upkeep/copy.h"

#define AGAIN "`tallyfs forget --source NAME` and an ingest of its files bring a source back whole"

static const struct flag flags[] = {
	{ "repair", 0, NULL, "rewrite a damaged store, without the lines that are lost" },
	{ 0 },
};

static void print(struct slice text)
{
	fwrite(text.ptr, 1, text.len, stdout);
	fflush(stdout);
}

static void print_sound(const struct snapshot *snapshot)
{
	uint64_t lines = snapshot->lines - snapshot->dead->lines;
	size_t covered = 0;

	vec_each(group, &snapshot->groups)
		covered += (*group)->ends.len;
	printf("ok: %s line%s in %s segment%s", human_count(lines).text, plural(lines),
	       human_count(snapshot->segments.len).text, plural(snapshot->segments.len));
	if (covered)
		printf(", with an index across %s of them", human_count(covered).text);
	putchar('\n');
}

static int advise(const char *path, const struct check_report *report, struct error *err)
{
	if (path_is_sealed(path))
		return error_set(
			err, EIO,
			"%s: the sealed store is damaged, and %s line%s lost. Copy or seal it "
			"again, or run `tallyfs seal --thaw` and then `tallyfs check --repair`",
			path, human_count(report->lost_lines).text,
			report->lost_lines == 1 ? " is" : "s are");
	if (!report->lost_lines)
		return error_set(err, EIO,
				 "%s: the store is damaged, but no line is lost; `tallyfs check "
				 "--repair` rewrites it",
				 path);
	return error_set(err, EIO,
			 "%s: the store is damaged, and %s line%s lost. Restore a backup, or keep "
			 "the rest with `tallyfs check --repair`; after that, " AGAIN,
			 path, human_count(report->lost_lines).text,
			 report->lost_lines == 1 ? " is" : "s are");
}

static int repair(const struct snapshot *snapshot, const struct check_report *report,
		  struct error *err)
{
	store_drop_lines(snapshot->store, report->losses.at, report->losses.len);
	TRY(rebuild_store(snapshot->store, NULL, false, &(struct rebuild_order){ .repairs = true },
			  &(struct rebuild_report){ 0 }, err));
	if (report->lost_lines)
		printf("repaired, without %s lost line%s; " AGAIN "\n",
		       human_count(report->lost_lines).text, plural(report->lost_lines));
	else
		puts("repaired; no line is lost");
	return 0;
}

static int check_store(const char *path, struct check_report *report, struct error *err)
{
	const struct store_options options = { .write = report->keeps_losses,
					       .cache = UPKEEP_CACHE };
	AUTO(store_close_p) struct store *store = NULL;
	AUTO(writer_close_p) struct writer *writer = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;

	TRY(store_open(path, &options, &store, err));
	if (options.write)
		TRY(writer_open(store, true, &writer, err));
	TRY(store_snapshot(store, &snapshot, err));
	zone_use(store_zone(store));
	TRY(check_snapshot(snapshot, report, err));
	if (!saved_table_is_sound(snapshot)) {
		print(S("the table of jobs is damaged; it is derived, so nothing is lost\n"));
		report->faults++;
	}
	if (report->faults)
		return writer ? repair(snapshot, report, err) : advise(path, report, err);
	print_sound(snapshot);
	return 0;
}

static int check_one(const char *path, bool repairs)
{
	struct check_report report = { print, repairs };
	struct error err;
	int status = check_store(path, &report, &err);

	vec_release(&report.losses);
	if (status >= 0 && report.faults) {
		upkeep_save_jobs(path);
		status = check_store(path, &(struct check_report){ print }, &err);
	}
	if (status >= 0)
		return EXIT_DONE;
	complain("%s", err.text);
	if (status == -EIO && (report.keeps_losses || !report.faults) &&
	    !strstr(err.text, "lock.mdb"))
		complain("this is beyond repair: restore a backup, or ingest into a new store");
	return EXIT_FAILED;
}

/* Checks each alone, and then that they open together. */
static int check_directory(const char *path)
{
	AUTO(member_paths_release) struct member_paths members = { 0 };
	AUTO(store_close_p) struct store *all = NULL;
	size_t faulty = 0;
	struct error err;

	if (member_paths_find(&path, 1, &members, &err) < 0)
		return command_failed(&err);
	vec_each(member, &members.list) {
		AUTO_BUF heading = { 0 };

		escape_terminal(&heading, slice_of(member->name));
		buf_adds(&heading, ":\n");
		print(buf_slice(&heading));
		faulty += check_one(member->path, false) != EXIT_DONE;
	}
	if (store_open_all(&path, 1, 0, &all, &err) < 0)
		return command_failed(&err);
	if (faulty)
		complain("%s: %zu of %zu stores failed the check", path, faulty, members.list.len);
	return faulty ? EXIT_FAILED : EXIT_DONE;
}

static int run(const struct call *call)
{
	const char *path = call->operands[0];
	bool repairs = call_flag(call, "repair");
	struct error err;

	if (upgrade_stores(call->operands, 1, &err) < 0)
		return command_failed(&err);
	return !repairs && is_directory_of_stores(path) ? check_directory(path)
							: check_one(path, repairs);
}

const struct command check_command = {
	.name = "check",
	.operands = "STORE",
	.summary = "Verify every checksum and index, and name what is damaged",
	.min_operands = 1,
	.max_operands = 1,
	.flags = flags,
	.run = run,
};
