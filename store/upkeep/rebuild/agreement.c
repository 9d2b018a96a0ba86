/*
 * Tries today's readers on a stored file, and compares what they find with what the store has. It
 * goes through the whole file, a window at a time: a wrong zone may show only in summer, and a
 * wrong order of dates only after the day on which day and month are equal. What the readers find
 * where the store has nothing is a gain, and no disagreement.
 */
#include "base/cancel.h"
#include "facts/counter/filter_block.h"
#include "facts/facts.h"
#include "ingest/pipeline/trial.h"
#include "upkeep/rebuild/rebuilder.h"

enum { WINDOW_BYTES = 256 << 10 };

struct agreement {
	struct rebuilder *r;
	struct feed *feed;
	struct file_cursor cursor;
	struct buf text;
	VEC(struct compared_line {
		struct stored_line was;
		uint64_t number;
		int64_t sample_time; /* of the trial's first sample there, or TIME_NONE */
		bool is_compared;    /* with the store's first */
	}) window;
	uint64_t first; /* the readers' number for window[0]; theirs have no gaps */
	uint32_t done;  /* lines of the window that the readers have taken */
	struct slice start_host;
	bool is_at_start; /* no line has named a host yet, so they all take that one */
	bool has_timed_samples, samples_met, differs;
};

static void agreement_release(struct agreement *a)
{
	buf_release(&a->text);
	vec_release(&a->window);
}

static int fill_window(struct agreement *a, size_t bytes, struct error *err)
{
	while (file_cursor_has_more(&a->cursor) && a->text.len < bytes &&
	       a->window.len < SEGMENT_LINES) {
		vec_push(&a->window, (struct compared_line){ .sample_time = TIME_NONE });

		struct compared_line *line = vec_last(&a->window);

		TRY(file_cursor_next(&a->cursor, &a->text, &line->was, &line->number, err));
	}
	return cancel_check(err);
}

/* Years are left aside, as a line keeps the one that it has. */
static bool is_same_time(struct stamp stamp, const struct stored_line *was)
{
	int64_t first;
	int64_t second;

	if (stamp.kind == STAMP_YEARLESS)
		stamp = stamp_in_year(&stamp, year_near(&stamp, was->seconds));
	if (stamp.kind != STAMP_LOCAL)
		return stamp.kind == STAMP_UTC && stamp.seconds == was->seconds;
	zone_moments(stamp.seconds, &first, &second);
	return first == was->seconds || second == was->seconds;
}

static struct slice host_of(const struct agreement *a, const struct stored_line *was)
{
	return intern_text(&a->r->snapshot->hosts->names, was->host);
}

static void compare_lines(struct agreement *a)
{
	struct stamp agreed = { .kind = STAMP_NONE }; /* busy logs have many lines a second */
	uint32_t agreed_seconds = 0;

	for (uint32_t i = 0; i < a->done && !a->differs; i++) {
		const struct line_info *info = &a->r->trial->infos[i];
		const struct stored_line *was = &a->window.at[i].was;

		if (info->host.len)
			a->is_at_start &= info->host_is_subject;
		else if (a->is_at_start && was->host)
			a->differs = !slice_eq(host_of(a, was), a->start_host);
		if (!was->has_own_time ||
		    (was->seconds == agreed_seconds && info->stamp.seconds == agreed.seconds &&
		     info->stamp.kind == agreed.kind))
			continue;
		a->differs |= !is_same_time(info->stamp, was);
		agreed = info->stamp;
		agreed_seconds = was->seconds;
	}
}

static bool note_tried_sample(void *context, const struct sample *sample)
{
	struct agreement *a = context;
	uint64_t at = sample->line - a->first;

	if (at < a->done && a->window.at[at].sample_time == TIME_NONE)
		a->window.at[at].sample_time = sample->time;
	return false;
}

static bool compare_stored_sample(void *context, const struct sample *sample)
{
	struct agreement *a = context;
	size_t at = partition_point(i, a->done, a->window.at[i].number < sample->line);
	struct compared_line *line = &a->window.at[at];

	if (sample->time == TIME_NONE || at == a->done || line->number != sample->line ||
	    line->is_compared)
		return false;
	line->is_compared = a->has_timed_samples = true;
	a->samples_met |= line->sample_time == sample->time;
	a->differs |= line->sample_time != TIME_NONE && line->sample_time != sample->time;
	return false;
}

static int note_tried_samples(struct agreement *a, struct error *err)
{
	const struct sample_filter filter = { .stays = note_tried_sample, .context = a };
	struct wire value = { 0 };
	struct slice key;
	int more;

	while ((more = sorter_next(a->r->trial->facts, &key, &value.in, err)) > 0) {
		get_uint(&value); /* its line */
		if (*key.ptr == FACT_VALUES)
			filter_block(&filter, slice_from(key, 1), value.in);
	}
	return more;
}

/* A block of samples has its source and its last line as its key. */
static int compare_samples(struct agreement *a, struct error *err)
{
	const struct sample_filter filter = { .stays = compare_stored_sample, .context = a };
	AUTO_BUF first = { 0 };
	struct fact fact;

	put_run_key(&first, a->feed->info.source);
	put_fixed(&first, a->window.at[0].number, sizeof(uint64_t));

	AUTO(facts_close_p)
	struct facts *facts = facts_open(a->r->snapshot, FACT_VALUES, buf_slice(&first),
					 slice_head(buf_slice(&first), RUN_KEY_BYTES));
	int more = facts_next(facts, &fact, err);

	TRY(more > 0 ? note_tried_samples(a, err) : 0);
	for (; more > 0; more = facts_next(facts, &fact, err)) {
		struct wire last_line = { slice_from(fact.key, RUN_KEY_BYTES) };

		filter_block(&filter, fact.key, fact.value);
		if (get_fixed(&last_line, sizeof(uint64_t)) >= a->window.at[a->done - 1].number)
			return 0;
	}
	return more == -EIO && a->r->order->repairs ? 0 : more;
}

/* A file's first lines take the host that it was given, or else that of the lines before them. */
static struct slice start_host(const struct agreement *a)
{
	const struct feed *feed = a->feed;

	if (feed->info.options->host)
		return slice_of(feed->info.options->host);
	if (feed->info.name.host.len || a->window.at[0].number == 1)
		return feed->info.name.host;
	return host_of(a, &a->window.at[0].was);
}

int reading_agrees(struct rebuilder *r, struct feed *twin, struct error *err)
{
	AUTO(agreement_release)
	struct agreement a = { r, twin, cursor_at_start(r, twin), .is_at_start = !r->given.host };
	IN_ZONE(twin->zone);

	r->trial = r->trial ? r->trial : batch_new();
	buf_add(&a.text, buf_slice(&twin->origin.header));
	for (struct slice rest = buf_slice(&a.text), line; slice_next(&rest, '\n', &line);)
		vec_push(&a.window, (struct compared_line){ .sample_time = TIME_NONE });

	size_t header_lines = a.window.len;

	TRY(fill_window(&a, a.text.len + WINDOW_BYTES, err));
	if (a.window.len == header_lines)
		return 1;
	for (size_t i = header_lines; i--;)
		a.window.at[i].number = a.window.at[i + 1].number - 1;
	a.first = a.window.at[0].number;
	a.start_host = start_host(&a);
	while (a.window.len && !a.differs) {
		size_t bytes = feed_try(twin, buf_slice(&a.text), a.first,
					!file_cursor_has_more(&a.cursor), r->trial);

		a.done = r->trial->count;
		compare_lines(&a);
		TRY(a.done ? compare_samples(&a, err) : 0);
		buf_consume(&a.text, bytes);
		a.first += a.done;
		a.window.len -= a.done;
		memmove(a.window.at, a.window.at + a.done, a.window.len * sizeof(*a.window.at));
		TRY(fill_window(&a, MAX(WINDOW_BYTES, 2 * a.text.len), err));
	}
	return !a.differs && (a.samples_met || !a.has_timed_samples);
}
