#include "tools/command.h"
#include "tools/upkeep.h"

static int compact(char *path, struct error *err)
{
	AUTO(store_close_p) struct store *store = NULL;
	AUTO(writer_close_p) struct writer *writer = NULL;

	TRY(upkeep_open(path, &store, err));
	TRY(upkeep_lock(store, &writer, err));
	return upkeep_compact(store, err);
}

static int run(const struct call *call)
{
	struct error err;
	int status = compact(call->operands[0], &err);

	if (status >= 0)
		upkeep_save_jobs(call->operands[0]);
	if (status != -EINTR)
		return status < 0 ? command_failed(&err) : EXIT_DONE;
	complain("%s: interrupted; the store is as it was", call->operands[0]);
	return EXIT_FAILED;
}

const struct command compact_command = {
	.name = "compact",
	.operands = "STORE",
	.summary = "Merge segments and return the space of forgotten lines",
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
