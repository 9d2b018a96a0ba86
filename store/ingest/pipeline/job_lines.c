#include "ingest/pipeline/job_lines.h"

#include "formats/jobs/mentions/mention.h"

/* The file's mtime tells which job it was, if the id has been reused. */
static void claim_whole(struct file_part *part, struct sink *sink)
{
	const struct feed *feed = part->feed;
	bool counters = feed->plan.format->kind == READS_COUNTERS && !feed->info.name.built_in;
	struct claim claim = { counters ? CLAIM_COUNTERS : CLAIM_OUTPUT, RANK_LOG, feed->info.job,
			       .time = MAX(feed->info.mtime, 1) * MICROS };
	uint32_t tail = part->ends_in_tail && part->count > 1;

	/* A last line without LF may be replaced, and takes its claim with it. */
	claim.lines = part->count - tail;
	sink_line(sink, claim.lines - 1);
	claim_emit(sink, &feed->info, &claim);
	if (tail) {
		claim.lines = 1;
		sink_line(sink, part->count - 1);
		claim_emit(sink, &feed->info, &claim);
	}
}

void attribute_lines(struct batch *batch, struct file_part *part)
{
	const struct feed *feed = part->feed;
	enum reader_kind kind = (feed->plan.parser ? feed->plan.parser : feed->plan.format)->kind;
	struct sink sink = { batch, part, part->start };
	IN_ZONE(feed->zone);

	if (feed->info.has_job)
		claim_whole(part, &sink);
	if (feed->info.has_job || (kind != READS_LOG && kind != READS_SLURM_LOG))
		return;

	struct mentions *mentions = mentions_begin(&feed->info, kind == READS_SLURM_LOG);

	for (uint32_t i = part->start; i < part->start + part->count; i++) {
		const struct parsed_line *parsed = &batch->parsed[i];
		struct mention_line line = {
			batch->lines[i],
			slice_from(batch->lines[i], parsed->head_len),
			time_from_columns((uint32_t)parsed->seconds, parsed->nanos),
		};

		sink.line = i;
		mentions_read(mentions, &line, &sink);
	}
	mentions_end(mentions, &sink);
}
