/* Takes one input through its steps: find its source, what is stored of it and its format. */
#include "ingest/options.h"
#include "ingest/session.h"
#include "ingest/stop.h"
#include "ingest/year/survey.h"

enum {
	SMALL_HEAD = 4 << 10,
	LONG_HOLE = LINE_LIMIT - (1 << 20), /* which leaves no room for a line after it */
};

struct bookmark *bookmark_new(void)
{
	struct bookmark *mark = aligned_alloc(_Alignof(struct bookmark), sizeof(*mark));

	if (!mark)
		out_of_memory();
	*mark = (struct bookmark){ .index = UINT32_MAX };
	return mark;
}

void bookmark_free(struct bookmark *mark)
{
	shared_drop(mark->feed);
	buf_release(&mark->held);
	free(mark);
}

/* At least two lines, if there are two. */
static void read_head(struct input *in, struct buf *head, struct error *problem)
{
	for (int newlines = 0;
	     head->len < HEAD_BYTES || (newlines < 2 && head->len < LINE_LIMIT);) {
		ssize_t n = input_read(in, buf_room(head, HEAD_BYTES), HEAD_BYTES, problem);
		struct slice added = { head->at + head->len, n > 0 ? (size_t)n : 0 };
		struct slice line;

		if (n <= 0)
			return;
		head->len += added.len;
		while (newlines < 2 && slice_cut(&added, '\n', &line))
			newlines++;
	}
}

static void take_head(struct input *in, struct buf *head, struct error *problem)
{
	head->len = 0;
	if (input_rewind(in, 0, problem) >= 0)
		read_head(in, head, problem);
	while (in->may_grow && head->len && head->at[head->len - 1] != '\n')
		head->len--;
}

/* A file whose first record was never whole has left an entry with nothing in it. */
static uint32_t add_file(struct target *target, uint64_t first_line)
{
	const struct known_file *last = target->files.len ? vec_last(&target->files) : NULL;

	if (last && !last->in_flight && !last->record.bytes && !last->record.tail_bytes)
		target->files.len--;
	vec_push(&target->files,
		 (struct known_file){ .record = { first_line, .times = { .first = TIME_NONE,
									 .last = TIME_NONE } } });
	return (uint32_t)target->files.len - 1;
}

static bool is_same_reach(const struct source_file *a, const struct source_file *b)
{
	return a->bytes == b->bytes && a->hash == b->hash && a->tail_bytes == b->tail_bytes;
}

/* Ties a feed that has no batch under way to s->target, as the store has that now. */
static void feed_bind(struct session *s, struct feed *feed, struct resume *resume,
		      uint64_t first_line)
{
	struct target *target = s->target;

	shared_drop(feed->target);
	feed->target = shared_hold(target);
	if (resume->index == UINT32_MAX && !resume->complete) {
		resume->index = add_file(target, first_line);
		feed->is_new = true;
	}
	feed->index = resume->index;
	if (feed->index != UINT32_MAX) {
		struct known_file *file = &target->files.at[feed->index];

		if (!feed->is_new || feed->started)
			feed->started &= is_same_reach(&file->record, &feed->record);
		file->record.first_line_hash = first_line;
		file->in_flight = true;
		feed->record = file->record;
		feed->times = file->record.times;
	}
	feed->replaces_tail = resume->replaces_tail;
	feed->kills_tail = feed->replaces_tail && source_file_has_tail(s->snapshot, &feed->record);
	if (feed->replaces_tail) {
		feed->times.untimed -= feed->times.last_untimed;
		if (feed->record.tail_number == target->lines)
			target->lines--; /* the whole line gets the number of its start */
	}
}

/* A file that is stored keeps the options that are not given anew. */
static int find_origin(struct session *s, const struct input *in, uint32_t index,
		       struct origin *out)
{
	AUTO_SOURCE source = { 0 };
	AUTO_ORIGIN stored = { 0 };

	if (index != UINT32_MAX) {
		TRY(source_get(s->snapshot, s->target->source.id, &source, s->err));
		TRY(origin_get(s->snapshot, &source, index, &stored, s->err));
	}
	*out = (struct origin){ xstrdup(in->real_path),
				xstrdup(in->file_name),
				in->status.uid,
				in->status.gid,
				in->status.mode,
				in->status.mtime,
				.gaps = stored.gaps,
				.is_sites = in->status.is_sites,
				.is_public = in->status.is_public };

	AUTO_FREE char *path = origin_pattern_path(out);

	options_update(&out->options, buf_slice(&stored.options), &s->options->read, path);
	return 0;
}

static void feed_continue(struct session *s, struct feed *feed, struct resume *resume)
{
	feed->is_new &= !feed->started;
	feed_bind(s, feed, resume, feed->record.first_line_hash);
}

/* Makes s->target the feed's source. Gives 1 if the store has the file as the feed left it. */
static int is_as_left(struct session *s, const struct input *in, const struct feed *feed)
{
	TRY(target_find(s, in));
	if (feed->index >= s->target->files.len)
		return 0;
	if (s->target->files.at[feed->index].in_flight)
		TRY(target_reload(s));
	return is_same_reach(&s->target->files.at[feed->index].record, &feed->record);
}

int feed_rejoin(struct session *s, const struct input *in, struct feed *feed, struct resume *resume)
{
	int same = is_as_left(s, in, feed);

	TRY(same);
	if (!same && !input_is_live(in))
		return 1;
	/* Two pipes began alike. This one cannot go back, and goes on as a file of its own. */
	if (!same)
		resume->index = UINT32_MAX;
	resume->replaces_tail = same && feed->replaces_tail;
	feed_continue(s, feed, resume);
	return 0;
}

struct withdrawal {
	struct writer *writer;
	uint64_t after; /* the source's last line that stays */
	uint32_t file;
	uint64_t lines, bytes;
	bool has_others; /* another writer has added to the source meanwhile */
};

static int withdraw_extent(struct scan *scan, const struct extent *extent, void *context,
			   struct error *err)
{
	struct withdrawal *w = context;

	if (extent->file != w->file) {
		w->has_others |= extent->number + extent->count - 1 > w->after;
		return 0;
	}
	for (uint32_t i = 0, length; i < extent->count; i++) {
		if (extent->number + i <= w->after ||
		    snapshot_is_dead(scan->snapshot, scan->segment->id, extent->start + i))
			continue;
		TRY(scan_value(scan, COLUMN_LENGTH, extent->start + i, &length, err));
		writer_kill(w->writer, scan->segment->id + extent->start + i, 1);
		w->lines++;
		w->bytes += length;
	}
	return 0;
}

/* A checksum comes last, when lines that it does not vouch for may be committed already. */
static int withdraw(struct session *s, const struct feed *feed, struct source_file before,
		    uint64_t last_good)
{
	struct withdrawal w = { s->writer, last_good, feed->index };

	TRY(target_reload(s));

	struct source *source = &s->target->source;
	AUTO_SCAN scan = { s->snapshot };

	TRY(source_extents(&scan, source, withdraw_extent, &w, s->err));
	if (w.lines) {
		source->lines = w.has_others ? source->lines : last_good;
		source->live_lines -= w.lines;
		writer_put_file(s->writer, source, feed->index, &before);
		writer_put_source(s->writer, source, true);
		TRY(writer_commit(s->writer, s->err));
	}
	s->report->lines -= w.lines;
	s->report->bytes -= w.bytes;
	return session_drain(s);
}

static bool is_unchanged(const struct target *target, const struct input *in, uint32_t *index)
{
	for (uint32_t i = 0; in->version && i < target->files.len; i++) {
		if (target->files.at[i].record.version == in->version) {
			*index = i;
			return true;
		}
	}
	return false;
}

/* One input on its way into the store. */
struct file_attempt {
	struct session *s;
	struct input *in;
	struct bookmark *mark;
	struct error *problem;
	struct buf head;
	uint64_t hole;
	bool was_overtaken;
};

static void attempt_release(struct file_attempt *a)
{
	buf_release(&a->head);
}

static int find_past(struct file_attempt *a, uint64_t skip, struct resume *resume)
{
	if (a->in->skip != skip) {
		a->in->skip = skip;
		take_head(a->in, &a->head, a->problem);
	}
	return resume_find(a->s, a->in, buf_slice(&a->head), a->mark, resume, a->problem);
}

/*
 * A follower leaves out the NULs that copytruncate makes, and a plain ingest keeps them if it can.
 * Each must know the file that the other has stored.
 */
static int find_resume(struct file_attempt *a, struct resume *resume)
{
	uint64_t usual = a->in->skip;
	int status = find_past(a, usual, resume);

	if (status || !a->hole || a->hole >= LONG_HOLE || !a->s->target->files.len ||
	    resume->index != UINT32_MAX || resume->complete)
		return status;
	status = find_past(a, usual ? 0 : a->hole, resume);
	if (status || resume->index != UINT32_MAX || (resume->complete && a->head.len))
		return status;
	return find_past(a, usual, resume);
}

/* While a file is short, more of it may show another format. */
static bool can_go_on(const struct file_attempt *a, const struct resume *resume)
{
	const struct feed *feed = a->mark->feed;

	if (!feed || !feed->plan.format || !a->mark->resume.reach.bytes || resume->complete ||
	    (resume->index != feed->index && !a->mark->is_one_way) ||
	    resume->reach.bytes < feed->read_bytes)
		return false;
	return feed->head_len >= HEAD_BYTES / 2 ||
	       (feed->head_len >= SMALL_HEAD && a->head.len < 2 * feed->head_len);
}

static void plan_years(struct file_attempt *a)
{
	struct feed *feed = a->mark->feed;
	bool would_wait = input_is_live(a->in) && (feed->info.options->year || !feed->is_new);

	a->s->report->progress.paused = true;
	survey_years(would_wait ? NULL : a->in, feed, buf_slice(&a->head),
		     a->mark->resume.reach.bytes);
	a->s->report->progress.paused = false;
}

static int prepare_feed(struct file_attempt *a, const struct resume *resume)
{
	struct session *s = a->s;
	struct bookmark *mark = a->mark;
	bool goes_on = can_go_on(a, resume);

	mark->resume = *resume;
	mark->skip = a->in->skip;
	if (goes_on) {
		mark->feed->info.mtime = floor_div(a->in->status.mtime, MICROS);
		mark->feed->origin.mtime = a->in->status.mtime;
		feed_continue(s, mark->feed, &mark->resume);
		plan_years(a);
		return 0;
	}

	AUTO_ORIGIN origin = { 0 };

	TRY(find_origin(s, a->in, resume->index, &origin));

	AUTO_DROP struct feed *old = mark->feed;
	struct feed *feed = mark->feed = feed_new(s->target, &origin, a->in->path);

	feed_bind(s, feed, &mark->resume, first_line_hash(buf_slice(&a->head)));
	if (!resume->complete)
		feed_open(feed, &a->head);
	feed->warnings = old ? old->warnings : 0;
	plan_years(a);
	return 0;
}

/* Gives 1 if it must be done again. */
static int pump_file(struct file_attempt *a)
{
	struct session *s = a->s;
	struct bookmark *mark = a->mark;
	struct source_file before = mark->feed->record;
	uint64_t last_good = s->target->lines;
	bool is_first = mark->index == UINT32_MAX || !mark->resume.reach.lines;
	bool may_yield = input_is_live(a->in) || (input_can_repeat(a->in) && !a->was_overtaken);

	if (mark->resume.replaces_tail)
		before.tail_bytes = 0; /* it is gone by the time there is something to withdraw */

	int status = feed_pump(s, a->in, mark, may_yield && !mark->is_one_way, a->problem);

	if (status)
		return status;
	mark->index = mark->feed->index;
	if (a->problem->code == EBADMSG)
		return withdraw(s, mark->feed, before, last_good);
	if (is_first && s->target->lines > last_good)
		s->report->files_added++;
	else if (!a->problem->code && !s->is_caught_up)
		(*(a->head.len ? &s->report->files_known : &s->report->files_empty))++;
	return 0;
}

static int store_once(struct file_attempt *a)
{
	struct session *s = a->s;
	struct resume resume;

	TRY(target_find(s, a->in));
	if (!a->mark->feed && is_unchanged(s->target, a->in, &a->mark->index)) {
		s->report->files_known++;
		return 0;
	}

	int unreadable = find_resume(a, &resume);

	if (unreadable)
		return MIN(unreadable, 0);
	if (resume.complete && resume.index == UINT32_MAX && s->is_caught_up &&
	    s->target->source.id < s->snapshot->source_count)
		return 0;
	TRY(prepare_feed(a, &resume));
	/* The years are known only from a survey that went through. */
	if (!s->follows && !input_is_live(a->in) && stop_check(a->problem) < 0)
		return 0;
	return pump_file(a);
}

/* The passes that store nothing may wait for a pipe, so they first run without the lock. */
static int rehearse(struct file_attempt *a)
{
	struct session *s = a->s;
	struct resume resume;

	TRY(session_unlock(s));
	TRY(target_find(s, a->in));

	int unreadable = find_resume(a, &resume);

	TRY(unreadable);
	if (!unreadable)
		TRY(prepare_feed(a, &resume));
	shared_drop(TAKE(a->mark->feed));
	a->mark->resume.reach.bytes = 0;
	take_head(a->in, &a->head, a->problem);
	return session_refresh(s);
}

static int store_file(struct file_attempt *a)
{
	int status;

	if (input_is_live(a->in))
		TRY(rehearse(a));
	if (a->problem->code == EINTR)
		a->problem->code = 0; /* what came before is still to be stored */
	if (session_should_yield(a->s))
		TRY(session_unlock(a->s));
	TRY(session_lock(a->s));
	while ((status = store_once(a)) > 0) {
		a->was_overtaken = true;
		shared_drop(TAKE(a->mark->feed));
	}
	return status;
}

int file_store(struct session *s, struct input *in, struct bookmark *mark, struct error *problem)
{
	AUTO(attempt_release) struct file_attempt a = { s, in, mark, problem };

	a.hole = mark->resume.reach.bytes ? 0 : input_hole(in);
	in->skip = mark->resume.reach.bytes            ? mark->skip
		   : s->follows || a.hole >= LONG_HOLE ? a.hole
						       : 0;
	take_head(in, &a.head, problem);
	if (!problem->code || (a.head.len && (problem->code == ENODATA ||
					      (problem->code == EINTR && input_is_live(in)))))
		TRY(store_file(&a));
	if (problem->code && problem->code != EINTR && problem->code != ESTALE)
		report_say(s->report, SEVERITY_FAILURE, "%s%s", problem->text,
			   problem->code == EBADMSG ? "; none of it is stored"
			   : problem->code == ENODATA && a.head.len
				   ? "; the part before the cut is stored"
				   : "");
	return 0;
}

int file_store_held(struct session *s, struct input *in, struct bookmark *mark)
{
	struct error problem = { 0 };

	TRY(session_lock(s));

	int same = is_as_left(s, in, mark->feed);

	if (same <= 0)
		return same;
	mark->resume.replaces_tail = mark->feed->replaces_tail;
	feed_continue(s, mark->feed, &mark->resume);
	return feed_pump(s, in, mark, false, &problem);
}
