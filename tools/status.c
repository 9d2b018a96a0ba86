#include "tools/browse.h"
#include "tools/command.h"

static int run(const struct call *call)
{
	char *path = "status";

	return browse(call->operands[0], &path, 1, NODE_FILE);
}

const struct command status_command = {
	.name = "status",
	.operands = "STORE",
	.summary = "Say what a store holds",
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
