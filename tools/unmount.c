#include "fs/fuse/mounts.h"
#include "tools/command.h"

static int unmount(const char *dir, struct error *err)
{
	struct mount_point point;

	TRY(mount_point_inspect(dir, &point, err));
	if (!*point.type)
		return error_set(err, EINVAL, "%s is not a tallyfs mount: nothing is mounted there",
				 dir);
	if (!point.is_ours)
		return error_set(err, EINVAL, "%s is not a tallyfs mount: its type is %s", dir,
				 point.type);
	return mount_point_unmount(&point, err);
}

static int run_unmount(const struct call *call)
{
	struct error err;

	return unmount(call->operands[0], &err) < 0 ? command_failed(&err) : EXIT_DONE;
}

const struct command unmount_command = {
	.name = "unmount",
	.operands = "DIR",
	.summary = "End a mount, also one whose daemon has died",
	.min_operands = 1,
	.max_operands = 1,
	.run = run_unmount,
};
