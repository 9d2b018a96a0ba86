#include "upkeep/seal.h"

#include "base/zone.h"
#include "db/disk/directory.h"
#include "tools/rewrite.h"
#include "tools/upkeep.h"

static const struct flag flags[] = {
	{ "before", 0, "TIME", "only the lines that forget --before TIME would remove" },
	{ "thaw", 0, NULL, "the reverse: make the live store DEST from the sealed STORE" },
	{ 0 },
};

static int use_zone_of(const char *path, struct error *err)
{
	AUTO(store_close_p) struct store *store = NULL;

	TRY(store_open(path, &(struct store_options){ 0 }, &store, err));
	zone_use(store_zone(store));
	return 0;
}

/* `before` may be TIME_NONE. */
static int copy(const char *path, const char *dest, bool thaws, int64_t before, struct error *err)
{
	AUTO(expiry_release) struct expiry expiry = { 0 };
	bool sealed;

	if (before != TIME_NONE)
		return seal_before(path, dest, before, &expiry, err);
	if (!thaws)
		return seal(path, dest, err);
	if (directory_format(path, &sealed, err) == 1 && sealed)
		return thaw_format_1(path, dest, err);
	return seal_thaw(path, dest, err);
}

static int failed(const char *dest, const struct error *err)
{
	if (err->code != EINTR)
		return command_failed(err);
	complain("%s: interrupted; no copy was made", dest);
	return EXIT_FAILED;
}

static int run(const struct call *call)
{
	bool thaws = call_flag(call, "thaw");
	bool is_archive = call_flag(call, "before");
	const char *path = call->operands[0];
	const char *dest = call->operands[1];
	int64_t before = TIME_NONE;
	struct seal_totals totals;
	struct error err;

	if (is_archive && call->flags.len > 1)
		return command_misused(call, "give either --thaw or one --before TIME");
	upkeep_watch_signals();
	if (upgrade_stores(call->operands, 1, &err) < 0 ||
	    (is_archive && use_zone_of(path, &err) < 0))
		return failed(dest, &err);
	if (is_archive && upkeep_parse_before(call, &before))
		return EXIT_USAGE;
	if (copy(path, dest, thaws, before, &err) < 0 || seal_totals(dest, &totals, &err) < 0)
		return failed(dest, &err);
	/*
	 * An archive is read together with other stores, so its own table of jobs would not be
	 * used.
	 */
	if (!is_archive)
		upkeep_save_jobs(dest);
	upkeep_tell_copy(thaws ? "thawed" : "sealed", &totals);
	return EXIT_DONE;
}

const struct command seal_command = {
	.name = "seal",
	.operands = "STORE DEST",
	.summary = "Write a compact read-only copy for NFS, Lustre and backups",
	.min_operands = 2,
	.max_operands = 2,
	.flags = flags,
	.run = run,
};
