/*
 * The input's lines are messages, which a miner gets in two batches with a restart between.
 *
 * Shapes must keep their limits, and templates their text.
 */
#include "db/snapshot/descriptor.h"
#include "fuzz.h"
#include "text/templates/mask.h"
#include "text/templates/miner.h"

static uint32_t add_shape(struct interner *shapes, struct slice message)
{
	AUTO_FREE char *copy = fuzz_copy(message, TEXT_SLACK);
	AUTO_BUF shape = { 0 };

	mask_variables((struct slice){ copy, message.len }, &shape);
	require(shape.len <= SHAPE_MAX);
	for (size_t i = 0; i < shape.len; i++)
		require((unsigned char)shape.at[i] >= ' ');
	return intern(shapes, buf_slice(&shape));
}

static void mine(struct miner *miner, struct slice text)
{
	AUTO(intern_release) struct interner shapes = { 0 };
	AUTO_FREE uint32_t *lines = xcalloc(text.len + 1, sizeof(*lines));
	AUTO_FREE uint32_t *templates = xcalloc(text.len + 1, sizeof(*templates));
	AUTO_FREE uint8_t *standings = xcalloc(text.len + 1, sizeof(*standings));

	for (struct slice line; slice_next(&text, '\n', &line);) {
		uint32_t shape = add_shape(&shapes, line);

		lines[shape]++;
		standings[shape] = line.len % STANDING_COUNT;
	}
	miner_assign(miner, &shapes, lines, standings, templates);
	for (uint32_t i = 0; i < intern_count(&shapes); i++) {
		require(templates[i] < intern_count(miner_templates(miner)));
		require(!slice_has(intern_text(miner_templates(miner), templates[i]), '\n'));
	}
}

void fuzz_templates(struct slice input)
{
	AUTO(miner_free_p) struct miner *first = miner_new();
	AUTO(miner_free_p) struct miner *second = miner_new();

	mine(first, slice_head(input, input.len / 2));

	const struct interner *old = miner_templates(first);

	for (uint32_t id = 0; id < intern_count(old); id++)
		miner_restore(second, intern_text(old, id));
	mine(second, input);
	require(slice_starts(buf_slice(&miner_templates(second)->text), buf_slice(&old->text)));
}
