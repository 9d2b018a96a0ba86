#include "ingest/pipeline/feed.h"

#include "ingest/options.h"
#include "parse/time/name_date.h"

static void target_free(void *object)
{
	struct target *target = object;

	source_release(&target->source);
	vec_release(&target->files);
	free(target);
}

struct target *target_new(void)
{
	struct target *target = NEW(struct target);

	shared_init(&target->shared, target_free);
	return target;
}

static void feed_free(void *object)
{
	struct feed *feed = object;

	if (feed->parser_state)
		feed->plan.parser->close(feed->parser_state);
	if (feed->recorder_state)
		feed->plan.recorder->close(feed->recorder_state);
	shared_drop(feed->target);
	year_plan_release(&feed->years);
	origin_release(&feed->origin);
	free((void *)feed->info.options);
	free(feed->source_name);
	vec_release(&feed->left_out);
	free(feed->path);
	free(feed->pattern_path);
	free(feed);
}

char *origin_pattern_path(const struct origin *origin)
{
	const char *slash = *origin->path == '/' ? strrchr(origin->path, '/') : NULL;

	return slice_concat(slash ? slice_between(origin->path, slash + 1) : S(""),
			    slice_of(origin->file_name));
}

struct feed *feed_new(struct target *target, const struct origin *origin, const char *path)
{
	struct feed *feed = NEW(struct feed);
	const struct read_options *options = options_decode(origin_options(origin));

	shared_init(&feed->shared, feed_free);
	feed->path = xstrdup(path);
	origin_copy(&feed->origin, origin);
	feed->zone = options->zone ? zone_named(options->zone) : zone_of_process();
	feed->pattern_path = origin_pattern_path(origin);
	feed->info = (struct file_info){ 0, NULL, feed->origin.file_name, options,
					 floor_div(origin->mtime, MICROS) };
	name_pattern_match(options->patterns, slice_of(feed->pattern_path), &feed->info.name);
	file_find_job(&feed->info);
	/* A job's id may look like a date. */
	if (*origin->path == '/' && !feed->info.name.job.len && !feed->info.name.array.len)
		feed->info.name_date = name_date(slice_of(strrchr(origin->path, '/') + 1));
	if (target)
		feed_set_target(feed, target);
	return feed;
}

void feed_set_target(struct feed *feed, struct target *target)
{
	feed->target = shared_hold(target);
	feed->info.source = target->source.id;
	feed->info.source_name = feed->source_name = xstrdup(target->source.name);
}

void feed_set_origin(struct feed *feed, const struct origin *origin)
{
	char *file_name = TAKE(feed->origin.file_name); /* which the readers point to */

	origin_copy(&feed->origin, origin);
	free(feed->origin.file_name);
	feed->origin.file_name = file_name;
	feed->info.mtime = floor_div(origin->mtime, MICROS);
}

/* Drops the part of a line in which a full head ends, and gives a last line its LF. */
static struct slice whole_lines(struct slice head, struct buf *room)
{
	const char *newline = head.len >= HEAD_BYTES ? memrchr(head.ptr, '\n', head.len) : NULL;

	if (newline)
		return slice_between(head.ptr, newline + 1);
	if (!head.len || slice_ends(head, S("\n")))
		return head;
	buf_add(room, head);
	buf_addc(room, '\n');
	return buf_slice(room);
}

void feed_open(struct feed *feed, struct slice head)
{
	AUTO_BUF room = { 0 };
	struct slice lines = whole_lines(head, &room);
	IN_ZONE(feed->zone);

	feed->head_len = head.len;
	if (feed->record.lines && feed->record.times.first != TIME_NONE)
		feed->info.first_time = feed->record.times.first / MICROS;
	if (!feed->plan.format)
		feed->plan = reader_plan(lines, &feed->info);
	if (!feed->parser_state)
		feed->parser_state = plan_open(&feed->plan, feed->plan.parser, lines, &feed->info);
	if (feed->target)
		feed->recorder_state =
			plan_open(&feed->plan, feed->plan.recorder, lines, &feed->info);
}

struct feed *feed_twin(const struct feed *feed, struct slice head)
{
	struct feed *twin = feed_new(feed->target, &feed->origin, feed->path);

	twin->plan = feed->plan;
	feed_open(twin, head);
	return twin;
}

uint64_t feed_file_line(const struct feed *feed, uint64_t number)
{
	for (uint64_t i = 0; i < number && i / 64 < feed->left_out.len; i++)
		number += feed->left_out.at[i / 64] >> i % 64 & 1;
	return number;
}
