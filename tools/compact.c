#include "upkeep/compact.h"

#include <stdio.h>

#include "base/units.h"
#include "tools/command.h"

static int compact_store(const char *path, struct error *err)
{
	const struct store_options options = { .write = true, .cache = 16 << 20 };
	AUTO(store_close_p) struct store *store = NULL;
	AUTO(writer_close_p) struct writer *writer = NULL;

	TRY(store_open(path, &options, &store, err));
	TRY(writer_open(store, true, &writer, err));

	uint64_t before = store_disk_bytes(store);

	TRY(compact(writer, err));
	printf("compacted from %s to %s\n", human_bytes(before).text,
	       human_bytes(store_disk_bytes(store)).text);
	return 0;
}

static int run(const struct call *call)
{
	struct error err;

	return compact_store(call->operands[0], &err) < 0 ? command_failed(&err) : EXIT_DONE;
}

const struct command compact_command = {
	.name = "compact",
	.operands = "STORE",
	.summary = "Merge segments and return the space of forgotten lines",
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
