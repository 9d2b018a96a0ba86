#include "db/segment/each_block.h"

#include "base/cancel.h"

struct block_loop {
	struct scan *scans[PARALLEL_THREADS];
	const uint32_t *indexes;
	block_step *step;
	void *context;
};

static int visit(void *context, unsigned member, size_t at, struct error *err)
{
	const struct block_loop *loop = context;
	struct scan *scan = loop->scans[member];
	const struct packed_block *block;

	TRY(cancel_check(err));
	TRY(scan_packed_block(scan, loop->indexes[at], &block, err));
	return loop->step(loop->context, member, block)
		       ? 0
		       : segment_damaged(scan->snapshot->store, scan->segment, err);
}

int scan_each_block(struct scan *scan, const uint32_t *indexes, size_t count, block_step *step,
		    void *context, struct error *err)
{
	if (!count)
		return 0;

	AUTO_SCAN second = { scan->snapshot, scan->segment, scan->salvages };
	struct block_loop loop = { { scan, &second }, indexes, step, context };

	return parallel_for(0, count, visit, &loop, err);
}
