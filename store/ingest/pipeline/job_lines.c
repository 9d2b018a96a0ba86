#include "ingest/pipeline/job_lines.h"

#include "base/path.h"
#include "facts/job/output_path.h"
#include "formats/jobs/mentions/mention.h"
#include "formats/logs/layers/peel.h"
#include "ingest/decode/codec.h"

/* Stores what a file's name and path suggest, for jobs/own_files.h. */
static void emit_guesses(struct sink *sink, const struct feed *feed, struct claim claim)
{
	struct slice path = without_compression_suffix(slice_of(feed->origin.path));
	const char *cluster = feed->info.options->cluster;
	AUTO_BUF key = { 0 };
	AUTO_BUF value = { 0 };
	struct name_ids ids;

	claim.rank = RANK_GUESS;
	name_ids_find(base_name(path), &ids);
	for (size_t i = 0; i < ids.count; i++) {
		claim.id = ids.at[i].id;
		claim_emit(sink, &feed->info, &claim);
	}
	/* The system's logs are no job's, whatever a user gives as --output. */
	if (!slice_starts(path, S("/")) || slice_find(path, S("/var/log/")))
		return;
	claim.id = (struct job_id){ 0 };
	claim.cluster = slice_of(cluster ? cluster : "");
	claim_encode(&value, &claim);
	buf_addc(&key, PATH_OF_FILE);
	path_hashes(&key, path);
	sink_fact(sink, FACT_JOB_PATH, buf_slice(&key), buf_slice(&value));
}

/* The file's mtime tells which job it was, if the id or the path has been reused. */
static void claim_lines(struct sink *sink, const struct feed *feed, uint32_t first, uint32_t count)
{
	bool counters = feed->plan.format->kind == READS_COUNTERS && !feed->info.name.built_in;
	struct claim claim = { counters ? CLAIM_COUNTERS : CLAIM_OUTPUT, RANK_LOG, feed->info.job,
			       .time = MAX(feed->info.mtime, 1) * MICROS, .lines = count };

	sink_line(sink, first + count - 1);
	if (feed->info.has_job)
		claim_emit(sink, &feed->info, &claim);
	else if (!feed->info.name.built_in && feed->plan.format->kind != READS_MANUAL)
		emit_guesses(sink, feed, claim);
}

/* A last line without LF may be replaced, and takes its claim with it. */
static void claim_whole(const struct file_part *part, struct sink *sink)
{
	uint32_t tail = part->ends_in_tail && part->count > 1;

	claim_lines(sink, part->feed, 0, part->count - tail);
	if (tail)
		claim_lines(sink, part->feed, part->count - 1, 1);
}

/* A wrapper may go on after the message, as Docker's JSON does. */
static struct slice message_within(struct slice line, unsigned wrappers)
{
	AUTO_PEELED p = peeled_start(line_content(line));

	peel_layers(&p, wrappers);
	p.program = S("slurmctld"); /* which may have any LogTimeFormat */
	peel_layers(&p, LAYER_SLURM_HEADER);
	return peeled_as_written(&p);
}

/* By now the batch has only the host's number. */
static struct slice find_host(struct sink *sink)
{
	const struct feed *feed = sink->part->feed;
	const char *given = feed->info.options->host;
	struct line_info info = { 0 };

	feed_parse(feed, sink->batch->lines[sink->line], &info, sink);
	return info.host.len ? info.host : given ? slice_of(given) : feed->info.name.host;
}

void attribute_lines(struct batch *batch, struct file_part *part)
{
	const struct feed *feed = part->feed;
	enum reader_kind kind = (feed->plan.parser ? feed->plan.parser : feed->plan.format)->kind;
	struct sink sink = { batch, part, part->start };
	IN_ZONE(feed->zone);

	claim_whole(part, &sink);
	if (feed->info.has_job || (kind != READS_LOG && kind != READS_SLURM_LOG))
		return;

	struct mentions mentions = { &feed->info, kind == READS_SLURM_LOG };

	for (uint32_t i = part->start; i < part->start + part->count; i++) {
		const struct parsed_line *parsed = &batch->parsed[i];
		struct mention_line line = {
			batch->lines[i],
			slice_from(batch->lines[i], parsed->head_len),
			time_from_columns((uint32_t)parsed->seconds, parsed->nanos),
			find_host,
		};

		if (feed->plan.wrappers && kind == READS_SLURM_LOG)
			line.message = message_within(line.text, feed->plan.wrappers);
		sink.line = i;
		mentions_read(&mentions, &line, &sink);
	}
}
