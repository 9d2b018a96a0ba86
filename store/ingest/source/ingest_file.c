#include "ingest/source/ingest_file.h"

#include "ingest/options.h"
#include "ingest/overlap/new_lines.h"
#include "ingest/pipeline/fill_batch.h"
#include "ingest/source/bind.h"
#include "ingest/source/head.h"
#include "ingest/source/in_flight.h"
#include "ingest/source/succession.h"
#include "ingest/source/target.h"
#include "ingest/source/withdraw.h"
#include "ingest/stop.h"
#include "ingest/walk/file_status.h"
#include "ingest/year/survey.h"

enum {
	SMALL_HEAD = 4 << 10,
	LONG_HOLE = LINE_LIMIT - (1 << 20), /* which leaves no room for a line after it */
	FEW_LINES = 3,                      /* which may have been only a header */
	MOST_PENDING = 100000, /* keys, so that memory does not grow with the number of files */
	/* A step returns this if the store has changed, so that all steps must be done again. */
	AGAIN = 1,
};

/* One input on its way into the store. */
struct file_attempt {
	struct session *s;
	struct incoming a;
	struct bookmark *mark;
	uint64_t hole;
	bool has_head, has_searched, was_overtaken;
	uint64_t drained_for; /* a key of in_flight.h, or 0 */
	/*
	 * The stored file that the input has turned out to be or, if it is new, whose place it
	 * takes.
	 */
	struct stored_file stored;
	const struct stored_file *predecessor; /* `stored` in the second case, or NULL */
	struct repeated_lines repeats;
	struct buf cursor;
};

static void attempt_release(struct file_attempt *t)
{
	buf_release(&t->a.head);
	buf_release(&t->cursor);
	origin_release(&t->a.origin);
	stored_file_release(&t->stored);
	repeats_release(&t->repeats);
}

static void count_known(const struct file_attempt *t)
{
	if (!t->s->is_caught_up && !t->a.in->is_found && !t->a.in->is_guess && !t->a.problem->code)
		(*(t->has_head && !t->a.head.len ? &t->s->report->files_empty
						 : &t->s->report->files_known))++;
}

/* Brings the origin of t->stored up to date, and gives 1 if that must be committed. */
static int follow_move(struct file_attempt *t, enum likeness likeness)
{
	struct stored_file *file = &t->stored;
	AUTO_FREE char *place = xstrdup(origin_place(&file->origin));
	bool has_changed = origin_update(t->s, &t->a, likeness, file);

	if (strcmp(place, origin_place(&file->origin)) != 0) {
		TRY(is_backup(file) ? 0 : stored_file_found(t->s, file->source.id, file->index));
		session_note(t->s, move_key(file->source.id, file->index), TIME_NONE);
		note_inode_in_flight(t->s, &t->a);
	}
	return has_changed;
}

static int store_nothing(struct file_attempt *t, enum likeness likeness)
{
	int has_changed = follow_move(t, likeness);

	TRY(has_changed);
	count_known(t);
	t->stored.record.version = t->a.in->version;
	return has_changed ? stored_file_put(t->s, &t->stored) : 0;
}

static int compare_past(struct file_attempt *t, uint64_t skip, struct resume *resume)
{
	if (t->a.in->skip != skip) {
		t->a.in->skip = skip;
		take_head(t->a.in, &t->a.head, t->a.problem);
	}
	return resume_find(t->s, &t->a, t->mark, resume);
}

/*
 * A follower leaves out the NULs that copytruncate makes, and a plain ingest keeps them if it can.
 * Each must know the file that the other has stored. Gives 1 if the input cannot be read.
 */
static int compare(struct file_attempt *t, struct resume *resume)
{
	uint64_t usual = t->a.in->skip;
	int status = compare_past(t, usual, resume);

	if (status || !t->hole || t->hole >= LONG_HOLE || resume->source != NO_SOURCE ||
	    resume->complete)
		return status;
	status = compare_past(t, usual ? 0 : t->hole, resume);
	return status || resume->source != NO_SOURCE ? status : compare_past(t, usual, resume);
}

/* What was written to a log before it was rotated comes first. Gives AGAIN after a search. */
static int finish_predecessor(struct file_attempt *t)
{
	const struct input *in = t->a.in;
	int found = in->is_rotation || input_is_pipe(in)
			    ? 0
			    : find_predecessor(t->s, &t->a, &t->stored);

	TRY(found);
	t->predecessor = found ? &t->stored : NULL;

	int searched = t->has_searched ? 0 : finish_rotations(t->s, &t->a, t->predecessor);

	t->has_searched = true;
	return searched;
}

/* While a file is short, more of it may show another format. */
static bool can_go_on(const struct file_attempt *t, const struct resume *resume)
{
	const struct feed *feed = t->mark->feed;

	if (!feed || !feed->plan.format || !t->mark->resume.reach.bytes || resume->complete ||
	    resume->source != (resume->index == NO_FILE ? NO_SOURCE : feed->info.source) ||
	    (resume->index != feed->index && !t->mark->is_one_way) ||
	    resume->reach.bytes < feed->read_bytes)
		return false;
	return feed->head_len >= HEAD_BYTES / 2 ||
	       (feed->head_len >= SMALL_HEAD && t->a.head.len < 2 * feed->head_len);
}

/* The prepared feed, if that was made from what a new one would be. */
static struct feed *new_feed(const struct file_attempt *t, const struct resume *resume,
			     const struct origin *origin)
{
	struct feed *feed = TAKE(t->a.in->prepared);

	if (!feed || resume->index != NO_FILE || resume->complete || t->a.in->skip ||
	    feed->head_len != t->a.head.len ||
	    !slice_eq(origin_options(origin), origin_options(&feed->origin)))
		return feed_new(t->s->target, origin, t->a.in->path);
	feed_set_origin(feed, origin);
	feed_set_target(feed, t->s->target);
	return shared_hold(feed);
}

/* Gives the bookmark a feed that is tied to s->target. */
static void open_feed(struct file_attempt *t, const struct resume *resume,
		      const struct origin *origin, const struct file_keys *listed_keys,
		      uint64_t inode)
{
	struct bookmark *mark = t->mark;
	bool goes_on = can_go_on(t, resume);
	AUTO_DROP struct feed *old = goes_on ? NULL : mark->feed;
	struct feed *feed = mark->feed = goes_on ? mark->feed : new_feed(t, resume, origin);

	mark->resume = *resume;
	mark->skip = t->a.in->skip;
	if (goes_on)
		feed_set_origin(feed, origin);
	feed->listed_keys = *listed_keys;
	feed->record.first_line_hash = first_line_hash(buf_slice(&t->a.head));
	feed->record.inode = inode;
	feed_bind(t->s, feed, &mark->resume);
	if (goes_on || resume->complete)
		return;
	feed_open(feed, buf_slice(&t->a.head));
	feed->warnings = old ? old->warnings : 0;
}

/* Gives AGAIN if another writer has overtaken it. */
static int pump(struct file_attempt *t, struct input *in)
{
	struct session *s = t->s;
	struct bookmark *mark = t->mark;
	struct feed *feed = mark->feed;
	struct source_file before = feed->record;
	uint64_t last_good = s->target->lines;

	s->report->progress.paused = true;
	if (feed->plan.format)
		survey_years(in, feed, buf_slice(&t->a.head), mark->resume.reach.bytes);
	s->report->progress.paused = false;
	/* The years are known only from a survey that went through. */
	if (!s->follows && !input_is_pipe(in))
		stop_check(t->a.problem);
	if (t->a.problem->code == EINTR)
		mark->resume.complete = true;
	/* The old tail is gone by the time there is something to withdraw. */
	if (mark->resume.replaces_tail)
		before.tail_bytes = 0;

	int status = feed_pump(s, in, mark,
			       input_can_repeat(in) && !t->was_overtaken && !mark->is_one_way,
			       t->a.problem);

	t->was_overtaken |= status > 0;
	if (status)
		return status;
	if (t->a.problem->code == EBADMSG)
		return withdraw(s, feed, before, last_good);
	if (s->target->lines > last_good)
		s->report->files_added += !mark->has_added;
	else if (!mark->has_added)
		count_known(t);
	mark->has_added |= s->target->lines > last_good;
	if (feed->plan.format)
		note_in_flight(s, &t->a, feed, &t->repeats);
	return 0;
}

/* Sends the lines that are no repeats through the feed. */
static int pump_new_lines(struct file_attempt *t, bool is_rewritten)
{
	AUTO(new_lines_release) struct new_lines rest = { 0 };
	struct bookmark *mark = t->mark;
	int unreadable = repeats_find(t->s, &t->a, mark->feed, is_rewritten, &t->repeats);

	mark->feed->record.may_repeat = false;
	if (!unreadable && t->repeats.count)
		unreadable = new_lines_open(t->s, &t->a, &t->repeats, mark, &rest);
	TRY(unreadable);
	mark->resume.complete = unreadable;
	if (!rest.in.stream)
		return pump(t, t->a.in);

	struct error cut = *t->a.problem;

	TRY(pump(t, &rest.in));
	if (t->a.problem->code != EINTR)
		new_lines_close(t->s, &t->a, &t->repeats, mark, &rest);
	*t->a.problem = t->a.problem->code ? *t->a.problem : cut;
	return 0;
}

static int store_growth(struct file_attempt *t, const struct resume *resume)
{
	struct stored_file *file = &t->stored;

	TRY(source_get(t->s->snapshot, resume->source, &file->source, t->s->err));
	file->index = resume->index;
	TRY(stored_file_load(t->s, file));
	if (resume->complete) {
		t->mark->resume = *resume;
		t->mark->skip = t->a.in->skip;
		return store_nothing(t, resume->likeness);
	}
	TRY(follow_move(t, resume->likeness));
	TRY(target_open(t->s, resume->source));

	bool may_repeat = file->record.may_repeat || file->record.lines < FEW_LINES;

	if (may_repeat)
		shared_drop(TAKE(t->mark->feed));
	open_feed(t, resume, &file->origin, &file->listed_keys, file->record.inode);
	if (!may_repeat)
		return pump(t, t->a.in);
	repeats_sample(t->s, &t->a, t->mark->feed, &t->repeats);
	return pump_new_lines(t, file->origin.overwrites || input_is_pipe(t->a.in));
}

static int store_as_new(struct file_attempt *t, const struct resume *resume)
{
	struct session *s = t->s;
	AUTO_ORIGIN origin = { 0 };

	if (t->a.in->is_guess)
		return 0;
	if (resume->complete && t->a.source != NO_SOURCE) {
		count_known(t);
		return 0;
	}

	int drained = choose_source(s, &t->a, t->predecessor, &origin);

	if (drained)
		return drained;
	open_feed(t, resume, &origin, &(struct file_keys){ 0 }, t->a.in->inode);
	if (resume->complete || resume->reach.bytes)
		return pump(t, t->a.in);
	repeats_sample(s, &t->a, t->mark->feed, &t->repeats);

	uint64_t key = t->drained_for ? 0 : overlap_in_flight(s, &t->a, t->mark->feed, &t->repeats);

	if (key) {
		t->drained_for = key;
		TRY(session_drain(s));
		return AGAIN;
	}

	int status = pump_new_lines(t, t->predecessor || input_is_pipe(t->a.in));

	if (status)
		return status;
	if (t->drained_for && !t->repeats.count)
		note_vain_drain(s, t->drained_for);
	if (t->predecessor && !t->repeats.count)
		note_lost_log(s, &t->a, t->predecessor);
	return 0;
}

/* False at a problem that leaves nothing to store. */
static bool read_head(struct file_attempt *t)
{
	struct input *in = t->a.in;

	if (!t->has_head) {
		t->hole = t->mark->resume.reach.bytes ? 0 : input_hole(in);
		in->skip = t->mark->resume.reach.bytes             ? t->mark->skip
			   : t->s->follows || t->hole >= LONG_HOLE ? t->hole
								   : 0;
		take_head(in, &t->a.head, t->a.problem);
	}
	t->has_head = true;
	return !t->a.problem->code || (t->a.head.len && t->a.problem->code == ENODATA);
}

/* The steps of one input. */
static int store_once(struct file_attempt *t)
{
	struct session *s = t->s;
	bool is_marked = t->mark->resume.reach.bytes;
	struct resume resume;

	/* 1. A file that has not been touched since it was stored need not be read. */
	TRY(source_of_identity(s, t->a.in->identity, &t->a.source));

	int unchanged = is_marked ? 0 : find_unchanged(s, &t->a, &t->stored);

	if (unchanged)
		return unchanged < 0 ? unchanged : store_nothing(t, SAME_INODE);

	/* 2. Is it a stored file, under whatever name, or a copy of one? */
	if (!read_head(t))
		return 0;

	uint64_t key = is_marked || !t->a.head.len ? 0 : copy_in_flight(s, &t->a);

	if (key) {
		t->drained_for = key;
		TRY(session_drain(s));
	}

	int unreadable = compare(t, &resume);

	if (unreadable)
		return MIN(unreadable, 0);

	/* 3. Unless it is the very file that was here, that one may have been rotated. */
	int searched = resume.index != NO_FILE && (resume.likeness == SAME_INODE || is_marked)
			       ? 0
			       : finish_predecessor(t);

	if (searched)
		return searched;

	/* 4. Store what it has gained, or what is new of it. */
	if (resume.index != NO_FILE)
		return store_growth(t, &resume);
	if (resume.source == NO_SOURCE)
		return store_as_new(t, &resume);
	count_known(t); /* an older copy */
	return 0;
}

static struct origin origin_of(const struct session *s, const struct input *in)
{
	const struct file_status *status = &in->status;
	struct origin origin = { xstrdup(in->real_path),
				 xstrdup(in->file_name),
				 status->uid,
				 status->gid,
				 status->mode,
				 status->mtime,
				 .is_sites = status->is_sites,
				 .is_public = status->is_public };
	AUTO_FREE char *path = origin_pattern_path(&origin);

	options_update(&origin.options, S(""), &s->options->read, path);
	return origin;
}

struct feed *file_prepare(const struct session *s, struct input *in)
{
	AUTO_ORIGIN origin = origin_of(s, in);
	AUTO_BUF head = { 0 };
	struct error problem = { 0 };

	take_head(in, &head, &problem);
	if (problem.code || !head.len)
		return NULL;

	struct feed *feed = feed_new(NULL, &origin, in->path);

	feed_open(feed, buf_slice(&head));
	return feed;
}

static int take_turn(struct session *s)
{
	if (session_should_yield(s))
		TRY(session_unlock(s));
	return session_lock(s);
}

int file_is_stored(struct session *s, struct input *in)
{
	AUTO(stored_file_release) struct stored_file file = { 0 };
	struct incoming a = { in };
	const struct origin *origin = &file.origin;

	TRY(take_turn(s));
	TRY(source_of_identity(s, in->identity, &a.source));

	int found = a.source == NO_SOURCE ? 0 : find_unchanged(s, &a, &file);

	if (found <= 0)
		return found;
	/* The version vouches for the file's owner and mode, but not for its directories'. */
	if (strcmp(origin_place(origin), in->real_path) != 0 || origin->new_options.len ||
	    options_differ(s, origin) ||
	    origin->is_sites != file_is_sites(origin->uid, NULL, origin->mode) ||
	    origin->is_public != (origin->mode & S_IROTH && way_is_open(in->real_path)))
		return 0;
	pattern_use_add(&s->pattern_use, s->options->read.patterns, origin);
	s->report->files_known++;
	return 1;
}

int file_store(struct session *s, struct input *in, struct bookmark *mark, struct error *problem)
{
	AUTO(attempt_release)
	struct file_attempt t = { s, { in, .origin = origin_of(s, in), .problem = problem }, mark };
	int status;

	t.a.cursor = &t.cursor;
	t.a.labels = labels_of(&t.a.origin);
	pattern_use_add(&s->pattern_use, s->options->read.patterns, &t.a.origin);
	TRY(take_turn(s));
	if (intern_count(&s->pending) >= MOST_PENDING)
		TRY(session_drain(s));
	for (bool was_marked = mark->resume.reach.bytes; (status = store_once(&t)) == AGAIN;)
		if (t.was_overtaken || !was_marked)
			shared_drop(TAKE(mark->feed));
	TRY(status);
	if (problem->code && problem->code != EINTR && problem->code != ESTALE && !in->is_guess)
		report_say(s->report, SEVERITY_FAILURE, "%s%s", problem->text,
			   problem->code == EBADMSG ? "; none of it is stored"
			   : problem->code == ENODATA && t.a.head.len
				   ? "; the part before the cut is stored"
				   : "");
	return 0;
}

int file_store_held(struct session *s, struct input *in, struct bookmark *mark)
{
	TRY(session_lock(s));

	int overtaken = feed_rebind(s, mark->feed, &mark->resume);

	return overtaken ? MIN(overtaken, 0) : feed_pump(s, in, mark, false, &(struct error){ 0 });
}
