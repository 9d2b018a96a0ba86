#include "upkeep/seal.h"

#include <stdio.h>

#include "base/units.h"
#include "db/disk/directory.h"
#include "tools/command.h"
#include "tools/rewrite.h"
#include "tools/upkeep.h"

static const struct flag flags[] = {
	{ "thaw", 0, NULL, "the reverse: make the live store DEST from the sealed STORE" },
	{ 0 },
};

static int copy(char *path, const char *dest, bool thaws, struct seal_totals *totals,
		struct error *err)
{
	bool sealed;

	TRY(upgrade_stores(&path, 1, err));
	if (thaws && directory_format(path, &sealed, err) == 1 && sealed)
		TRY(thaw_format_1(path, dest, err));
	else
		TRY((thaws ? seal_thaw : seal)(path, dest, err));
	return seal_totals(dest, totals, err);
}

static int run(const struct call *call)
{
	bool thaws = call_flag(call, "thaw");
	const char *dest = call->operands[1];
	struct seal_totals totals;
	struct error err;

	upkeep_watch_signals();

	int status = copy(call->operands[0], dest, thaws, &totals, &err);

	if (status == -EINTR) {
		complain("%s: interrupted; no copy was made", dest);
		return EXIT_FAILED;
	}
	if (status < 0)
		return command_failed(&err);
	printf("%s %s line%s in %s\n", thaws ? "thawed" : "sealed", human_count(totals.lines).text,
	       plural(totals.lines), human_bytes(totals.disk_bytes).text);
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
