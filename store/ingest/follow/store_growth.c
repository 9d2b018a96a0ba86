/* Stores what the files of a source have gained, the oldest file first. */
#include <unistd.h>

#include "ingest/decode/binary.h"
#include "ingest/decode/codec.h"
#include "ingest/decode/tar.h"
#include "ingest/follow/follower.h"

/* How long a file must rest before it counts as finished. */
enum {
	REST_MS = 400,           /* after rotation, or after the blank line that ends a record */
	PACKED_REST_MS = 50,     /* before it is tried */
	CUT_REST_MS = 60 * 1000, /* for one that is cut short to be reported */
	LOST_REST_MS = 60 * 60 * 1000, /* for a removed one that may still have a writer */
	LOST_CHECK_MS = 2000,
	START_REST_MS = 250, /* of a short new file, before its format is chosen */
	LONGEST_START_MS = 700,
};

enum { STEP = 64 << 10, LONGEST_HELD = 1 << 20, TELLING_START = 4 << 10 };

/* One look at a track. */
struct look {
	struct follower *f;
	struct track *t;
	int64_t rested_ms;
	bool is_last_round;
};

static struct input input_of(const struct track *t, struct stream *s)
{
	const struct followed_source *family = t->family;

	return (struct input){ t->path,
			       family->identity,
			       family->name,
			       family->file_name,
			       t->real_path,
			       file_status_of(t->fd, &t->seen),
			       t->is_pipe ? 0 : file_version(&t->seen),
			       s,
			       !!s->below };
}

/* The file no longer has the text that waited for its end, so that is stored as it is. */
static int start_over(struct follower *f, struct track *t)
{
	AUTO(bookmark_free_p) struct bookmark *mark = TAKE(t->mark);

	t->anchors = (struct anchors){ 0 };
	t->index = UINT32_MAX;
	t->is_stuck = t->is_emptied = t->is_open_ended = false;
	t->is_unread = true;
	if (!mark || !mark->held.len || !mark->feed || t->is_decoded)
		return 0;

	AUTO_BUF held = mark->held;
	AUTO(stream_free_p)
	struct stream *s = stream_of_remains(buf_slice(&held), mark->feed->read_bytes, t->path);
	struct input in = input_of(t, s);

	mark->held = (struct buf){ 0 };
	in.version = 0;
	return file_store_held(&f->session, &in, mark);
}

/* Whether it has only added to a line that is not whole. Such a look needs no lock. */
static bool lacks_line_end(struct track *t, const struct anchors *now)
{
	struct bookmark *mark = t->mark;
	uint64_t added = now->size - t->anchors.size;
	char bytes[STEP];

	if (!mark || !mark->feed || !t->anchors.size || t->is_decoded || added > STEP ||
	    pread(t->fd, bytes, added, (off_t)t->anchors.size) != (ssize_t)added ||
	    memchr(bytes, '\n', added) || !anchors_hold(t->fd, now))
		return false;
	if (mark->feed->plan.format && (mark->held.len || !mark->holds) &&
	    mark->held.len < LONGEST_HELD)
		buf_add(&mark->held, (struct slice){ bytes, added });
	else
		buf_release(&mark->held);
	mark->holds |= added > 0;
	t->is_open_ended |= added > 0;
	return true;
}

static void note_index(struct track *t, uint32_t index)
{
	struct followed_source *family = t->family;

	if (index == UINT32_MAX)
		return;
	t->index = index;
	if (!t->is_rotated)
		family->current = index;
	t->was_current |= !t->is_rotated;
	/* If the original is gone and this is packed, it was most likely renamed first. */
	vec_each(other, &family->tracks)
		if (!t->was_current && (*other)->was_current && (*other)->index == index)
			t->is_copy |= !(*other)->is_rotated || ((*other)->is_lost && !t->is_packed);
}

/*
 * A rotated file that holds what the plain name had proves that a new file has begun there. A copy
 * proves it only once the original is emptied.
 */
static void raise_floor(const struct track *t, bool is_emptied)
{
	struct followed_source *family = t->family;

	if (t->is_rotated && !t->is_lost && t->index != UINT32_MAX && t->index == family->current &&
	    (is_emptied || !t->is_copy))
		family->floor = MAX(family->floor, t->index + 1);
}

static bool ends_in_line(const struct track *t, uint64_t size)
{
	char last = '\n';

	return size && pread(t->fd, &last, 1, (off_t)size - 1) == 1 && last != '\n';
}

static int store_text(struct follower *f, struct track *t, struct stream *s, bool is_finished)
{
	struct input in = input_of(t, s);
	struct error problem = { 0 };

	if (!t->mark) {
		t->mark = bookmark_new();
		t->mark->index = t->index;
	}
	in.may_grow = !is_finished;
	t->mark->is_one_way = t->is_pipe;
	t->mark->floor = t->is_rotated ? 0 : MIN(t->family->floor, t->index);
	TRY(file_store(&f->session, &in, t->mark, &problem));
	note_index(t, t->mark->index);
	t->is_open_ended = in.may_grow && (t->mark->holds || ends_in_line(t, t->anchors.size));
	t->is_stuck = problem.code == E2BIG;
	if (problem.code == ESTALE) {
		t->is_unread = true;
		track_due(f, t, clock_ms() + TICK_MS);
	}
	if (t->mark->resume.reach.tail_bytes && !t->is_pipe)
		shared_drop(TAKE(t->mark->feed)); /* its reader has taken that for a whole line */
	if (t->is_packed || !t->mark->resume.reach.bytes)
		if (!t->mark->holds)
			bookmark_free(TAKE(t->mark));
	return 0;
}

/* Lets the walk's own code deal with an archive or a binary file. */
static int visit_other(struct follower *f, const struct track *t, const struct anchors *now)
{
	AUTO(listing_release) struct listing l = { 0 };
	const struct walk_root *from = &t->origin;
	uint32_t origin = listing_add_origin(&l, from->shown, from->real, from->label, from->root);
	struct meter meter = { 0 };

	l.origins.at[origin].is_argument = from->is_argument;
	l.prefix = f->visitor.name ? xprintf("%s/", f->visitor.name) : NULL;
	listing_add(&l, origin, slice_of(t->within), t->seen.st_mtime);
	listing_order(&l, NULL, &f->visitor);

	struct file_visit visit = { &f->visitor,
				    &l,
				    l.entries.at,
				    l.entries.at,
				    t->path,
				    file_status_of(t->fd, &t->seen),
				    file_version(&t->seen),
				    .meter = &meter };

	return visit_stream(&visit, stream_of_growing(t->fd, t->path, now));
}

static bool is_cut_short(const struct track *t, const struct anchors *now)
{
	AUTO(stream_free_p) struct stream *s = stream_of_growing(t->fd, t->path, now);
	char bytes[STEP];
	struct slice head;
	struct error err;
	ssize_t n = stream_decode(&s, &head, &err);

	if (n >= 0 && !s->below)
		return false;
	stream_last_pass(s);
	while (n >= 0 && (n = stream_read(s, bytes, sizeof(bytes), &err)))
		continue;
	return n == -ENODATA || n == -ESTALE;
}

/* How much longer a compressed file or an archive must rest, as it may be half written. */
static int64_t packed_wait(const struct look *look, const struct anchors *now, bool is_archive)
{
	const struct track *t = look->t;
	int64_t rest = is_archive ? LOST_CHECK_MS : PACKED_REST_MS;

	if (t->has_ended || look->rested_ms >= CUT_REST_MS)
		return 0;
	if (look->rested_ms < rest)
		return rest - look->rested_ms;
	return is_cut_short(t, now) ? CUT_REST_MS - look->rested_ms : 0;
}

static bool is_compressed(const struct stream *s, const char *path)
{
	if (!s->below)
		return false;

	const struct codec *codec = codec_of(buf_slice(&s->below->kept.tail), S(""));

	return without_compression_suffix(slice_of(path)).len < strlen(path) || !codec ||
	       codec->suffix;
}

/* Such a file counts as text in any case, and its NULs need not be read to find that out. */
static bool has_long_hole(const struct track *t)
{
	return lseek(t->fd, 0, SEEK_DATA) > (off_t)LINE_LIMIT;
}

static int read_content(const struct look *look, const struct anchors *now, bool is_finished)
{
	struct follower *f = look->f;
	struct track *t = look->t;
	AUTO(stream_free_p) struct stream *s = stream_of_growing(t->fd, t->path, now);
	struct slice head;
	struct error err;
	bool is_sound = stream_decode(&s, &head, &err) >= 0;
	bool is_archive = is_sound && is_tar(head);
	bool is_known_text = t->mark && t->mark->resume.reach.bytes;

	t->is_decoded = s->below;
	t->is_packed = is_archive || is_compressed(s, t->path);

	int64_t wait = t->is_packed ? packed_wait(look, now, is_archive) : 0;

	if (wait || s->failure.code == ESTALE) {
		t->is_unread = true;
		track_due(f, t, clock_ms() + wait);
		return 0;
	}
	if (!is_sound || is_archive)
		return visit_other(f, t, now);
	if (!is_known_text && !has_long_hole(t) &&
	    binary_kind(s, head, slice_of(t->family->file_name)))
		return head.ptr[0] || !f->session.is_caught_up ? visit_other(f, t, now) : 0;
	t->anchors = t->is_packed ? (struct anchors){ 0 } : *now;
	return store_text(f, t, s, is_finished || t->is_packed);
}

static bool holds_whole_record(const struct track *t)
{
	struct slice held = t->mark ? buf_slice(&t->mark->held) : S("");

	return slice_ends(held, S("\n\n")) || slice_ends(held, S("\n\r\n"));
}

static bool ends_by_resting(const struct track *t)
{
	return t->is_rotated || holds_whole_record(t);
}

/* A first line alone may look like another format, and what is stored keeps its reading. */
static bool awaits_more_of_start(const struct look *look)
{
	struct track *t = look->t;
	int64_t now = clock_ms();

	if (!look->f->session.is_caught_up || look->is_last_round || t->is_rotated || t->is_pipe ||
	    t->anchors.size || !t->seen.st_size || t->seen.st_size >= TELLING_START)
		return false;
	t->begun_ms = t->begun_ms ? t->begun_ms : now;

	int64_t until = MIN(t->changed_ms + START_REST_MS, t->begun_ms + LONGEST_START_MS);

	if (until > now)
		track_due(look->f, t, until);
	return until > now;
}

static int read_news(const struct look *look)
{
	struct track *t = look->t;
	bool has_rested = look->rested_ms >= REST_MS;
	bool is_finished = t->has_ended || (t->is_lost && !t->is_pipe && look->is_last_round) ||
			   (has_rested && (t->is_rotated || (!t->is_unread && ends_by_resting(t))));
	struct anchors now;

	if (t->is_stuck || (!t->is_unread && !(t->is_open_ended && is_finished)))
		return 0;
	if (awaits_more_of_start(look))
		return 0;
	if (!anchors_take(t->fd, (uint64_t)t->seen.st_size, &now) ||
	    !anchors_hold(t->fd, &t->anchors)) {
		track_due(look->f, t, clock_ms() + TICK_MS); /* it was truncated just now */
		return 0;
	}
	t->is_unread = false;
	if (t->is_doubted && t->mark && now.size == t->anchors.size) {
		t->mark->resume.reach.bytes = 0;
	} else if (!is_finished && lacks_line_end(t, &now)) {
		t->anchors = now;
		return 0;
	}
	t->is_doubted = false;
	return read_content(look, &now, is_finished);
}

/* A lease is granted only if no process has the file open for writing, and only to its owner. */
static bool has_no_writer(int fd)
{
	return !fcntl(fd, F_SETLEASE, F_RDLCK) && !fcntl(fd, F_SETLEASE, F_UNLCK);
}

static int64_t rested_ms(const struct track *t)
{
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);

	int64_t by_clock = (time_of_timespec(wall) - time_of_timespec(t->seen.st_ctim)) / 1000;

	/* Another machine's clock is trusted only for what is long ago. */
	return by_clock > CUT_REST_MS && !t->anchors.size ? by_clock : clock_ms() - t->changed_ms;
}

/* Whether nothing more can come. A file that was only moved may come back, or be opened again. */
static bool is_spent(const struct track *t)
{
	int64_t rested = clock_ms() - MAX(t->changed_ms, t->left_ms);

	if (!t->is_lost || t->is_pipe || rested < REST_MS)
		return false;
	return rested > LOST_REST_MS || t->is_packed ||
	       ((!t->seen.st_nlink || rested > CUT_REST_MS) && has_no_writer(t->fd));
}

/* Sets t->is_emptied and leaves the rest to the next round, which first reads any copy. */
static int check_content(struct follower *f, struct track *t, bool is_last_round)
{
	if (!t->is_emptied && !t->has_shrunk && anchors_hold(t->fd, &t->anchors))
		return 0;
	t->has_shrunk = false;
	if (t->is_emptied || is_last_round) {
		vec_each(other, &t->family->tracks)
			raise_floor(*other, !t->is_rotated);
		return start_over(f, t);
	}
	t->is_emptied = true;
	f->scan_due_ms = f->has_gaps ? 0 : f->scan_due_ms;
	track_due(f, t, 0);
	return 0;
}

/* Gives 1 if the track is done with. */
static int track_read(struct follower *f, struct track *t, bool is_last_round)
{
	struct stat st;

	t->due_ms = NEVER;
	if (!track_reopen(f, t)) {
		TRY(t->is_lost ? start_over(f, t) : 0);
		return t->is_lost;
	}

	bool spent = is_spent(t);

	if (!fstat(t->fd, &st))
		track_notice(f, t, &st);
	t->due_ms = NEVER;
	TRY(check_content(f, t, is_last_round));
	if (t->is_emptied)
		return 0;
	TRY(read_news(&(struct look){ f, t, rested_ms(t), is_last_round }));
	if (t->is_open_ended && ends_by_resting(t))
		track_due(f, t, t->changed_ms + REST_MS);
	if (t->is_lost && !t->is_pipe)
		track_due(f, t, clock_ms() + LOST_CHECK_MS);
	return spent && !t->is_open_ended && (!t->is_unread || t->is_packed);
}

/* Until when newer files wait for one that was just rotated, to keep the lines in order. */
static int64_t holds_up_until(const struct track *t)
{
	bool is_unfinished = t->is_open_ended || t->is_unread || (!t->seen.st_size && !t->is_lost);

	return is_unfinished ? t->left_ms + REST_MS + REST_MS / 4 : 0;
}

/* Puts off a file that would begin while an older one holds it up. */
static bool has_turn(struct track *t, int64_t hold_ms, bool is_last_round)
{
	int64_t now = clock_ms();

	if (is_last_round)
		return t->due_ms != NEVER || t->is_lost;
	if (t->due_ms <= now && hold_ms > now && (t->index == UINT32_MAX || t->is_emptied))
		t->due_ms = MIN(hold_ms, now + PACKED_REST_MS);
	return t->due_ms <= now;
}

static int read_rotated(struct follower *f, struct followed_source *family, bool is_last_round,
			int64_t *hold_ms)
{
	for (size_t i = 0; i < family->tracks.len;) {
		struct track *t = family->tracks.at[i];
		int done = 0;

		if (t->is_rotated && has_turn(t, *hold_ms, is_last_round))
			done = track_read(f, t, is_last_round);
		TRY(done);
		raise_floor(t, false);
		if (done)
			track_free(f, t);
		else if (t->is_rotated)
			*hold_ms = MAX(*hold_ms, holds_up_until(t));
		i += !done;
	}
	return 0;
}

int family_read(struct follower *f, struct followed_source *family, bool is_last_round)
{
	int64_t hold_ms = 0;

	TRY(read_rotated(f, family, is_last_round, &hold_ms));
	vec_each(t, &family->tracks)
		if (!(*t)->is_rotated && has_turn(*t, hold_ms, is_last_round))
			TRY(track_read(f, *t, is_last_round));
	return 0;
}
