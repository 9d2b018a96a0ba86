/*
 * Decides whether a file is read again or kept. One whose text and origin are whole is read as a
 * fresh ingest would read it. If lines have expired, or format 1 did not keep how it was read,
 * today's readers may lack what settled its format, zone or order of dates. Such a file is read
 * again only if that gives its lines the times and hosts that they have (agreement.c).
 */
#include "db/snapshot/volume.h"
#include "ingest/decode/stream.h"
#include "ingest/options.h"
#include "ingest/year/survey.h"
#include "upkeep/rebuild/rebuilder.h"

/* The first lines of a stored file. */
struct stored_head {
	struct buf text;
	size_t lines;
	struct stored_line first;
	bool has_times;
};

static void head_release(struct stored_head *head)
{
	buf_release(&head->text);
}

/*
 * The host that the file's first lines take. It is 0 if the first line spells that host itself,
 * since it may then be only what that line is about, as in Slurm's log.
 */
static uint32_t inherited_host(const struct rebuilder *r, const struct stored_head *head)
{
	struct slice host = intern_text(&r->snapshot->hosts->names, head->first.host);
	struct slice rest = buf_slice(&head->text);
	struct slice line = S("");

	slice_next(&rest, '\n', &line);
	return host.len && slice_find(line, host) ? 0 : head->first.host;
}

struct file_cursor cursor_at_start(struct rebuilder *r, const struct feed *feed)
{
	uint32_t source = feed->info.source;

	return (struct file_cursor){ &r->inventory, &r->text_scan, source, feed->index,
				     file_stock_of(&r->inventory, source, feed->index)->next_line };
}

static int read_head(struct rebuilder *r, const struct feed *feed, struct stored_head *head,
		     struct error *err)
{
	struct file_cursor cursor = cursor_at_start(r, feed);

	buf_add(&head->text, buf_slice(&feed->origin.header));
	while (file_cursor_has_more(&cursor) && (head->text.len < HEAD_BYTES || head->lines < 2)) {
		struct stored_line line;

		TRY(file_cursor_next(&cursor, &head->text, &line, &(uint64_t){ 0 }, err));
		if (!head->lines++)
			head->first = line;
		head->has_times |= line.has_own_time;
	}
	return 0;
}

/* Ingest has no more than HEAD_BYTES of a file that begins with shorter lines. */
static void open_on_head(struct feed *feed, const struct stored_head *head)
{
	feed_open(feed,
		  slice_head(buf_slice(&head->text), head->lines > 2 ? HEAD_BYTES : SIZE_MAX));
}

/* A trial uses up its readers, so it gets a feed of its own. */
static int twin_agrees(struct rebuilder *r, const struct feed *feed, const struct stored_head *head,
		       struct error *err)
{
	AUTO_DROP struct feed *twin = feed_new(feed->target, &feed->origin, feed->path);

	twin->index = feed->index;
	twin->plan = feed->plan; /* which can take longer to find than the file to read */
	open_on_head(twin, head);
	return reading_agrees(r, twin, err);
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

static void plan_years(struct rebuilder *r, struct feed *feed, const struct stored_head *head)
{
	static const struct stream_ops ops = { stored_fill };
	struct stored_stream stored = { { &ops, feed->path, .fd = -1 }, cursor_at_start(r, feed) };
	struct input in = { .stream = &stored.stream };
	bool has_years = feed->keeps_years && head->has_times;

	survey_years(has_years ? NULL : &in, feed, buf_slice(&head->text), 0);
	if (has_years)
		feed->years.reached = carry_year_time(&feed->record.times.carry);
	buf_release(&stored.text);
}

/* Whether the user asks for other readers than the file had. */
static bool asks_for_format(const struct rebuilder *r, const struct feed *feed,
			    const struct read_options *had)
{
	const struct read_options *given = &r->given;
	const struct read_options *now = feed->info.options;

	return given->format || given->line_regex || (had->format && !now->format) ||
	       (had->line_regex && !now->line_regex);
}

/* Whether the options that the user gives or takes away may be meant to change times. */
static bool asks_for_times(const struct rebuilder *r)
{
	const struct rebuild_order *order = r->order;
	const struct read_options *given = &r->given;

	return given->zone || given->format || given->line_regex || given->columns ||
	       (order->unset && *order->unset);
}

/* Opens the feed's readers, and gives 1 if they are to be used. */
static int try_readers(struct rebuilder *r, struct feed *feed, bool has_new_options,
		       const struct read_options *had, struct error *err)
{
	const struct rebuild_order *order = r->order;
	const struct source_file *record = &feed->record;
	AUTO(head_release) struct stored_head head = { 0 };
	enum origin_gaps gaps = feed->origin.gaps;
	bool lacks_name = gaps && *feed->origin.path != '/';
	bool lacks_lines =
		file_stock_of(&r->inventory, feed->info.source, feed->index)->live_lines <
		record->lines + !!record->tail_bytes;

	/* An option such as --host, for a whole store, does not stand for those that were lost. */
	if (gaps == ORIGIN_NO_OPTIONS && !asks_for_times(r) &&
	    !(order->sources && options_are_given(&r->given)))
		return 0;
	TRY(read_head(r, feed, &head, err));
	open_on_head(feed, &head);

	bool same_format = !strcmp(feed->plan.format->name, record->format);

	if (!same_format && (lacks_lines || lacks_name || gaps == ORIGIN_NO_OPTIONS) &&
	    !asks_for_format(r, feed, had))
		return 0;
	if ((lacks_lines || gaps) && !(asks_for_times(r) && (has_new_options || gaps))) {
		int agrees = twin_agrees(r, feed, &head, err);

		if (agrees <= 0)
			return agrees;
	}
	feed->origin.gaps = lacks_name ? ORIGIN_GUESSED : ORIGIN_WHOLE;
	feed->is_changed |= has_new_options || !same_format;
	feed->keeps_years = feed->info.options->year == had->year &&
			    (same_format || !has_new_options) &&
			    (lacks_lines || !order->options.read.year);
	plan_years(r, feed, &head);
	if (lacks_lines && !record->may_repeat && head.lines) {
		feed->is_new = false;
		feed->times.carry = (struct carry){ head.first.seconds, head.first.nanos,
						    inherited_host(r, &head) };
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
	TRY(inventory_file_get(&r->inventory, &source, index, &record, err));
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

		r->given = old.new_options.len ? options_changed(file->feed->info.options, had)
					       : r->order->options.read;

		int is_read = try_readers(r, file->feed, has_new_options, had, err);

		TRY(is_read);
		r->report->ingest.files_added += is_read;
		r->report->files_kept += !is_read;
		if (is_read)
			return 0;
		shared_drop(TAKE(file->feed));
		/*
		 * The new options hold for the lines to come. Otherwise each ingest would ask for a
		 * rebuild again.
		 */
		if (old.new_options.len)
			buf_set(&old.options, buf_slice(&old.new_options));
		old.new_options.len = 0;
	}
	file->feed = feed_of_file(stock->target, index, &old, &record);
	file->feed->is_kept = true;
	return 0;
}
