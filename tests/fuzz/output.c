/*
 * The input is a job's output. Its first byte says how the job ended.
 *
 * A line that is passed over by its pattern must have no error, and a root must be one of the
 * lines.
 */
#include "fuzz.h"
#include "jobs/why/error_blocks.h"

static void read_line(struct error_blocks *blocks, struct slice raw, uint64_t number)
{
	AUTO_FREE char *copy = fuzz_copy(raw, 0);
	AUTO_BUF scratch = { 0 };
	struct printed_line line = printed_line_of((struct slice){ copy, raw.len }, &scratch);
	struct meaning meaning = meaning_of(line.text);

	require(meaning.mark.ptr >= line.text.ptr &&
		slice_end(meaning.mark) <= slice_end(line.text));
	if (role_for_any_numbers(line.text) <= ROLE_PROGRESS)
		require(meaning.role < ROLE_HINT);
	line.place = (struct printed_place){ number, 0, (uint32_t)raw.len };
	error_blocks_read(blocks, &line, meaning);
}

void fuzz_output(struct slice input)
{
	uint8_t first = input.len ? (uint8_t)*input.ptr : 0;
	struct job_ending ending = { first % 2, (enum cause)(first / 2 % CAUSE_COUNT) };
	struct job_facts attempt = no_job_facts;
	AUTO(ranks_release) struct rank_table ranks = { &attempt };
	AUTO(error_blocks_release) struct error_blocks blocks = { { ending }, &ranks };
	uint64_t lines = 0;

	attempt.texts[JOB_NODES] = S("g[1-2]");
	attempt.numbers[JOB_TASKS] = 4;
	for (struct slice line; slice_next(&input, '\n', &line);)
		read_line(&blocks, slice_head(line, LONGEST_WORDED), lines++);

	struct failure failure = error_blocks_finish(&blocks);

	if (failure.proof)
		require(failure.root.place.len && failure.root.place.line < lines &&
			cause_words(failure.root.cause));
	for (int32_t rank = 0; rank < (int32_t)MIN(ranks_count(&ranks), 16); rank++)
		require(ranks_host_of(&ranks, rank).len <= strlen("g1"));
}
