#include "tools/browse.h"
#include "tools/command.h"

static int run(const struct call *call)
{
	return browse(call->operands[0], call->operands + 1, call->operand_count - 1, NODE_FILE);
}

const struct command cat_command = {
	.name = "cat",
	.operands = "STORE PATH...",
	.summary = "Print files of the tree without mounting it",
	.min_operands = 2,
	.max_operands = SIZE_MAX,
	.run = run,
};
