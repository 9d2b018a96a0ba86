#include "upkeep/check.h"

#include <stdio.h>

#include "base/units.h"
#include "base/zone.h"
#include "tools/command.h"

static void print(struct slice text)
{
	fwrite(text.ptr, 1, text.len, stdout);
}

static int check_store(const char *path, struct error *err)
{
	const struct store_options options = { .cache = 16 << 20 };
	AUTO(store_close_p) struct store *store = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;
	struct check_report report = { print };

	TRY(store_open(path, &options, &store, err));
	TRY(store_snapshot(store, &snapshot, err));
	zone_use(store_zone(store));
	TRY(check_snapshot(snapshot, &report, err));

	uint64_t lines = snapshot->lines - snapshot->dead->lines;

	fflush(stdout);
	if (report.faults)
		return error_set(err, EIO, "%s: the store is damaged: %s fault%s", path,
				 human_count(report.faults).text, plural(report.faults));
	printf("ok: %s line%s in %s segment%s\n", human_count(lines).text, plural(lines),
	       human_count(snapshot->segments.len).text, plural(snapshot->segments.len));
	return 0;
}

static int run(const struct call *call)
{
	struct error err;

	return check_store(call->operands[0], &err) < 0 ? command_failed(&err) : EXIT_DONE;
}

const struct command check_command = {
	.name = "check",
	.operands = "STORE",
	.summary = "Verify every checksum and index, and name what is damaged",
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
