#include "tools/browse.h"
#include "tools/command.h"

static int run(const struct call *call)
{
	char *path = call->operand_count > 1 ? call->operands[1] : ".";

	return browse(call->operands[0], &path, 1, NODE_DIR);
}

const struct command ls_command = {
	.name = "ls",
	.operands = "STORE [PATH]",
	.summary = "List a directory of the tree without mounting it",
	.min_operands = 1,
	.max_operands = 2,
	.run = run,
};
