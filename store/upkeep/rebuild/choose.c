/*
 * Decides whether a file is read again or kept. One whose text and origin are whole is read as a
 * fresh ingest would read it. If lines have expired, or format 1 did not keep how it was read,
 * today's readers may lack what settled its format, zone or order of dates. Such a file is read
 * again only if that gives its first lines the times that they have.
 */
#include "db/snapshot/volume.h"
#include "facts/counter/filter_block.h"
#include "facts/facts.h"
#include "ingest/decode/stream.h"
#include "ingest/options.h"
#include "ingest/pipeline/trial.h"
#include "ingest/year/first_year.h"
#include "upkeep/rebuild/rebuilder.h"

/* The first lines of a stored file. */
struct stored_head {
	struct buf text;
	VEC(struct stored_line) lines;
	uint64_t first_number, last_number;
	bool ends_file, has_times;
};

static void head_release(struct stored_head *head)
{
	buf_release(&head->text);
	vec_release(&head->lines);
}

static struct file_cursor cursor_at_start(struct rebuilder *r, const struct feed *feed)
{
	uint32_t source = feed->info.source;

	return (struct file_cursor){ &r->inventory, &r->text_scan, source, feed->index,
				     file_stock_of(&r->inventory, source, feed->index)->next_line };
}

static int read_head(struct rebuilder *r, const struct feed *feed, struct stored_head *head,
		     struct error *err)
{
	struct file_cursor cursor = cursor_at_start(r, feed);

	while (file_cursor_has_more(&cursor) &&
	       (head->text.len < HEAD_BYTES || head->lines.len < 2)) {
		vec_push(&head->lines, (struct stored_line){ 0 });
		TRY(file_cursor_next(&cursor, &head->text, vec_last(&head->lines),
				     &head->last_number, err));
		head->first_number = head->first_number ? head->first_number : head->last_number;
		head->has_times |= vec_last(&head->lines)->has_own_time;
	}
	head->ends_file = !file_cursor_has_more(&cursor);
	return 0;
}

/* Ingest has no more than HEAD_BYTES of a file that begins with shorter lines. */
static void open_on_head(struct feed *feed, const struct stored_head *head)
{
	AUTO_BUF text = { 0 };

	buf_add(&text,
		slice_head(buf_slice(&head->text), head->lines.len > 2 ? HEAD_BYTES : SIZE_MAX));
	feed_open(feed, &text);
}

static bool is_same_time(struct stamp stamp, const struct stored_line *was)
{
	int64_t first;
	int64_t second;

	if (stamp.kind == STAMP_YEARLESS)
		stamp = stamp_in_year(&stamp, nearest_year(&stamp, was->seconds));
	if (stamp.kind != STAMP_LOCAL)
		return stamp.kind == STAMP_UTC && stamp.seconds == was->seconds;
	zone_moments(stamp.seconds, &first, &second);
	return first == was->seconds || second == was->seconds;
}

struct sample_search {
	uint64_t first_line, last_line; /* to look in */
	int64_t time;                   /* of the first that has one; or to look for */
	bool found;
};

static bool note_first_time(void *context, const struct sample *sample)
{
	struct sample_search *s = context;

	if (s->time == TIME_NONE && sample->line >= s->first_line && sample->line <= s->last_line)
		s->time = sample->time;
	s->found |= sample->time == s->time;
	return false;
}

/* 1 unless the head's first stored sample has a time that none of the trial's has. */
static int samples_agree(struct rebuilder *r, const struct feed *feed,
			 const struct stored_head *head, struct error *err)
{
	struct sample_search search = { head->first_number,
					head->first_number + r->trial->count - 1, TIME_NONE };
	const struct sample_filter filter = { .stays = note_first_time, .context = &search };
	AUTO_BUF first = { 0 };
	struct slice key;
	struct wire value = { 0 };
	struct fact fact;

	put_run_key(&first, feed->info.source);
	put_fixed(&first, head->first_number, sizeof(uint64_t));

	AUTO(facts_close_p)
	struct facts *facts = facts_open(r->snapshot, FACT_VALUES, buf_slice(&first),
					 slice_head(buf_slice(&first), RUN_KEY_BYTES));
	int more = facts_next(facts, &fact, err);

	if (more > 0)
		filter_block(&filter, fact.key, fact.value);
	if (search.time == TIME_NONE)
		return more < 0 && !r->order->repairs ? more : 1;
	for (search.found = false;
	     (more = sorter_next(r->trial->facts, &key, &value.in, err)) > 0;) {
		get_uint(&value); /* its line */
		if (*key.ptr == FACT_VALUES)
			filter_block(&filter, slice_from(key, 1), value.in);
	}
	return more ? more : search.found;
}

/* 1 if reading the head again, as `feed` would, gives the times that are stored. */
static int times_agree(struct rebuilder *r, const struct feed *feed, const struct stored_head *head,
		       struct error *err)
{
	AUTO_DROP struct feed *twin = feed_new(feed->target, &feed->origin, feed->path);
	IN_ZONE(feed->zone);

	r->trial = r->trial ? r->trial : batch_new();
	open_on_head(twin, head);
	feed_try(twin, buf_slice(&head->text), head->first_number, head->ends_file, r->trial);
	for (uint32_t i = 0; i < r->trial->count; i++)
		if (head->lines.at[i].has_own_time &&
		    !is_same_time(r->trial->infos[i].stamp, &head->lines.at[i]))
			return 0;
	return samples_agree(r, feed, head, err);
}

struct stored_stream {
	struct stream stream;
	struct file_cursor cursor;
	struct buf text;
};

static int stored_fill(struct stream *s, char *out, size_t n, size_t *got, struct error *err)
{
	struct stored_stream *stored = (struct stored_stream *)s;

	while (stored->text.len < n && file_cursor_has_more(&stored->cursor))
		TRY(file_cursor_next(&stored->cursor, &stored->text, &(struct stored_line){ 0 },
				     &(uint64_t){ 0 }, err));
	*got = MIN(n, stored->text.len);
	if (*got)
		memcpy(out, stored->text.at, *got);
	buf_consume(&stored->text, *got);
	return 0;
}

static void find_first_year(struct rebuilder *r, struct feed *feed, const struct stored_head *head)
{
	static const struct stream_ops ops = { stored_fill };
	struct stored_stream stored = { { &ops, feed->path, .fd = -1 }, cursor_at_start(r, feed) };

	survey_years(&(struct input){ .stream = &stored.stream }, feed, buf_slice(&head->text));
	buf_release(&stored.text);
}

/* Opens the feed's readers, and gives 1 if they are to be used. */
static int try_readers(struct rebuilder *r, struct feed *feed, bool has_new_options, int old_year,
		       struct error *err)
{
	const struct read_options *given = &r->order->options.read;
	const struct source_file *record = &feed->record;
	AUTO(head_release) struct stored_head head = { 0 };
	enum origin_gaps gaps = feed->origin.gaps;
	bool lacks_lines =
		file_stock_of(&r->inventory, feed->info.source, feed->index)->live_lines <
		record->lines + !!record->tail_bytes;

	if (gaps == ORIGIN_NO_OPTIONS && !options_are_given(given))
		return 0;
	TRY(read_head(r, feed, &head, err));
	open_on_head(feed, &head);

	bool same_format = !strcmp(feed->plan.format->name, record->format);
	bool needs_format =
		lacks_lines || gaps == ORIGIN_NO_OPTIONS || (gaps && *feed->origin.path != '/');

	if (!same_format && needs_format && !given->format && !given->line_regex)
		return 0;
	if (!has_new_options && (lacks_lines || gaps)) {
		int agree = times_agree(r, feed, &head, err);

		if (agree <= 0)
			return agree;
	}
	feed->is_changed |= has_new_options || !same_format;
	feed->keeps_years =
		feed->info.options->year == old_year && (same_format || !has_new_options);
	if (!feed->info.options->year && !(feed->keeps_years && head.has_times))
		find_first_year(r, feed, &head);
	if (lacks_lines && head.lines.len) {
		const struct stored_line *first = head.lines.at;

		feed->is_new = false;
		feed->times.carry = (struct carry){ first->seconds, first->nanos, first->host };
	}
	return 1;
}

static int open_target(struct rebuilder *r, uint32_t id, struct error *err)
{
	struct target *target = r->inventory.sources.at[id].target = target_new();
	struct source *source = &target->source;

	if (id == r->snapshot->source_count)
		*source = (struct source){ id, xprintf("lost+found.%u", id),
					   xprintf("lost+found.%u", id), xstrdup("text") };
	else
		TRY(source_get(r->snapshot, id, source, err));
	source->live_lines = 0;
	return 0;
}

static struct feed *feed_without_origin(struct target *target)
{
	const struct origin origin = { target->source.identity, target->source.name,
				       OWNER_UNKNOWN,           OWNER_UNKNOWN,
				       OWNER_UNKNOWN,           .gaps = ORIGIN_NO_OPTIONS };
	struct feed *feed = feed_new(target, &origin, origin.path);

	feed->record = (struct source_file){ .tail_line = NO_LINE,
					     .times = { .first = TIME_NONE, .last = TIME_NONE },
					     .format = "text" };
	feed->is_kept = true;
	return feed;
}

static struct feed *feed_of_file(struct target *target, uint32_t index, const struct origin *origin,
				 const struct source_file *record)
{
	struct feed *feed = feed_new(target, origin, origin->path);

	feed->index = index;
	feed->record = *record;
	feed->stored_reach =
		(struct reach){ record->lines,      record->bytes,     record->hash,
				record->tail_bytes, record->tail_hash, record->version };
	feed->times = (struct file_times){ .first = TIME_NONE, .last = TIME_NONE };
	feed->is_new = true;
	return feed;
}

int choose_feed(struct rebuilder *r, uint32_t id, uint32_t index, struct error *err)
{
	struct source_stock *stock = &r->inventory.sources.at[id];
	struct file_stock *file = file_stock_of(&r->inventory, id, index);
	AUTO_SOURCE source = { 0 };
	AUTO_ORIGIN old = { 0 };
	AUTO_ORIGIN origin = { 0 };
	struct source_file record;

	TRY(stock->target ? 0 : open_target(r, id, err));
	if (id == r->snapshot->source_count) {
		file->feed = feed_without_origin(stock->target);
		r->moves_all_mtimes = true;
		return 0;
	}
	TRY(source_get(r->snapshot, id, &source, err));
	TRY(source_file_get(r->snapshot, &source, index, &record, err));
	TRY(origin_get(r->snapshot, &source, index, &old, err));
	file->tail_line = record.tail_line;
	record.tail_line = NO_LINE;
	if (source_is_chosen(r, id)) {
		AUTO_FREE struct read_options *had = options_decode(buf_slice(&old.options));
		int has_new_options = origin_for_copy(r, &source, index, &origin, err);

		TRY(has_new_options);
		file->feed = feed_of_file(stock->target, index, &origin, &record);
		file->feed->is_changed =
			strcmp(r->snapshot->volume->derived_by, TALLYFS_VERSION) != 0;

		int is_read = try_readers(r, file->feed, has_new_options, had->year, err);

		TRY(is_read);
		r->report->ingest.files_added += is_read;
		r->report->files_kept += !is_read;
		if (is_read) {
			file->feed->origin.gaps = MIN(origin.gaps, ORIGIN_GUESSED);
			return 0;
		}
		shared_drop(TAKE(file->feed));
	}
	file->feed = feed_of_file(stock->target, index, &old, &record);
	file->feed->is_kept = true;
	return 0;
}
