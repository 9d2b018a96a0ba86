/* Stores what a track has gained, and decides when its last line or record counts as whole. */
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "ingest/decode/binary.h"
#include "ingest/decode/codec.h"
#include "ingest/decode/journal.h"
#include "ingest/decode/tar.h"
#include "ingest/follow/follower.h"
#include "ingest/source/ingest_file.h"

/* How long a file must rest before it counts as finished. */
enum {
	REST_MS = 400,           /* after rotation, or after the blank line that ends a record */
	RECORD_REST_MS = 10000,  /* after a record of several lines that has no such end */
	CUT_REST_MS = 60 * 1000, /* before a cut compressed file is reported */
	LOST_REST_MS = 60 * 60 * 1000, /* for a removed one that may still have a writer */
	LOST_CHECK_MS = 2000,
	START_REST_MS = 250, /* of a short new file, before its format is chosen */
	LONGEST_START_MS = 700,
};

enum {
	STEP = 64 << 10,
	LONGEST_HELD = 1 << 20,
	TELLING_START = 4 << 10,
	CHECKED_PER_MS = 20 << 10, /* bytes of one file, on average */
	LARGEST_CHECKED_LOG = 4 << 20,
};

/* One look at a track. */
struct look {
	struct follower *f;
	struct track *t;
	int64_t rested_ms;
	bool is_last_round;
};

static struct input input_of(const struct track *t, struct stream *s)
{
	return (struct input){ t->path,
			       t->identity,
			       t->name,
			       t->file_name,
			       t->real_path,
			       file_status_of(t->fd, &t->seen),
			       file_version(&t->seen),
			       s,
			       s && s->below,
			       .inode = file_inode(t->fd, ""),
			       .is_argument = t->origin.is_argument,
			       .is_rotation = t->is_rotated };
}

/* The file no longer has the text that waited for its end, so that is stored as it is. */
static int start_over(struct follower *f, struct track *t)
{
	AUTO(bookmark_free_p) struct bookmark *mark = TAKE(t->mark);

	t->anchors = (struct anchors){ 0 };
	t->is_stuck = t->is_open_ended = t->needs_check = false;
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

static bool ends_in_line(const struct track *t, uint64_t size)
{
	char last = '\n';

	return size && pread(t->fd, &last, 1, (off_t)size - 1) == 1 && last != '\n';
}

static int store_text(struct follower *f, struct track *t, struct stream *s, bool is_finished)
{
	struct input in = input_of(t, s);
	struct error problem = { 0 };

	t->check_ms = t->mark ? t->check_ms : clock_ms();
	t->mark = t->mark ? t->mark : bookmark_new();
	in.may_grow = !is_finished;
	TRY(file_store(&f->session, &in, t->mark, &problem));
	t->is_open_ended = in.may_grow && (t->mark->holds || ends_in_line(t, t->anchors.size));
	t->is_stuck = problem.code == E2BIG;
	if (problem.code == ESTALE) {
		t->is_unread = true;
		track_due(f, t, clock_ms() + TICK_MS);
	}
	/* The reader has taken the unfinished last line for a whole one, so it must start again. */
	if (t->mark->resume.reach.tail_bytes)
		shared_drop(TAKE(t->mark->feed));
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
	l.prefix = f->session.visitor.name ? xprintf("%s/", f->session.visitor.name) : NULL;
	listing_add(&l, origin, slice_of(t->within), t->seen.st_mtime);
	listing_order(&l, NULL, &f->session.visitor);

	struct file_visit visit = { &f->session.visitor,
				    &l,
				    l.entries.at,
				    l.entries.at,
				    t->path,
				    file_status_of(t->fd, &t->seen),
				    file_version(&t->seen),
				    .meter = &meter,
				    .inode = file_inode(t->fd, "") };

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
	int64_t rest = is_archive ? LOST_CHECK_MS : 0;

	if (look->rested_ms >= CUT_REST_MS)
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

/* A file that starts with a long hole counts as text, so its NULs need not be read. */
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
	t->is_packed = is_archive || (is_compressed(s, t->path) && !stream_is_journal(s));
	if (is_sound && stream_is_journal(s))
		return store_text(f, t, s, true);
	if (stream_is_journal(s) && look->rested_ms < LOST_CHECK_MS) { /* it is being made */
		t->is_unread = true;
		track_due(f, t, clock_ms() + TICK_MS);
		return 0;
	}

	int64_t wait = t->is_packed ? packed_wait(look, now, is_archive) : 0;

	if (wait || s->failure.code == ESTALE) {
		t->is_unread = true;
		track_due(f, t, clock_ms() + wait);
		return 0;
	}
	if (!is_sound || is_archive)
		return visit_other(f, t, now);
	if (!is_known_text && !has_long_hole(t) && binary_kind(s, head, slice_of(t->file_name)))
		return head.ptr[0] || !f->session.is_caught_up ? visit_other(f, t, now) : 0;
	t->anchors = t->is_packed ? (struct anchors){ 0 } : *now;
	return store_text(f, t, s, is_finished || t->is_packed);
}

/*
 * How long the file must rest before its last line or record counts as whole. A reader of records
 * cannot tell that, but a scheduler writes each record at once.
 */
static int64_t rest_that_ends_it(const struct track *t)
{
	const struct feed *feed = t->mark ? t->mark->feed : NULL;
	struct slice held = t->mark ? buf_slice(&t->mark->held) : S("");

	if (t->is_rotated || slice_ends(held, S("\n\n")) || slice_ends(held, S("\n\r\n")))
		return REST_MS;
	if (!feed || !slice_chop(&held, S("\n")) || feed->plan.format->kind != READS_RECORDS)
		return NEVER;
	return slice_has(held, '\n') ? RECORD_REST_MS : REST_MS;
}

/* A first line alone may look like another format, and what is stored keeps its reading. */
static bool awaits_more_of_start(const struct look *look)
{
	struct track *t = look->t;
	int64_t now = clock_ms();

	if (!look->f->session.is_caught_up || look->is_last_round || t->is_rotated ||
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
	bool is_finished =
		t->is_leaving || (t->is_lost && look->is_last_round) ||
		(look->rested_ms >= rest_that_ends_it(t) && (t->is_rotated || !t->is_unread));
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
	if (!is_finished && lacks_line_end(t, &now) && !t->is_rotated) {
		t->anchors = now;
		return 0;
	}
	return read_content(look, &now, is_finished);
}

/* A lease is granted only if no process has the file open for writing, and only to its owner. */
static bool has_no_writer(int fd)
{
	return !fcntl(fd, F_SETLEASE, F_RDLCK) && !fcntl(fd, F_SETLEASE, F_UNLCK);
}

static int64_t rested_ms(const struct track *t)
{
	int64_t by_clock = (wall_clock_us() - time_of_timespec(t->seen.st_ctim)) / 1000;

	/* Another machine's clock is trusted only for what is long ago. */
	return by_clock > CUT_REST_MS && !t->anchors.size ? by_clock : clock_ms() - t->changed_ms;
}

/* Whether nothing more can come. A file that was only moved may come back, or be opened again. */
static bool is_spent(const struct track *t)
{
	int64_t rested = clock_ms() - t->changed_ms;

	if (!t->is_lost || rested < REST_MS)
		return false;
	return rested > LOST_REST_MS || t->is_packed ||
	       ((!t->seen.st_nlink || rested > CUT_REST_MS) && has_no_writer(t->fd));
}

/*
 * Whether the stored text has changed between its ends, as a dump that is rewritten in place may.
 * Logs only grow, so a large one is not checked.
 */
static bool has_changed_inside(struct track *t)
{
	const struct feed *feed = t->mark ? t->mark->feed : NULL;
	const struct reach *reach = t->mark ? &t->mark->resume.reach : NULL;
	char bytes[STEP];
	struct text_hash hash;

	if (!reach || t->is_decoded ||
	    (t->check_ms && feed && feed->plan.format && reader_is_for_logs(feed->plan.format) &&
	     reach->bytes > LARGEST_CHECKED_LOG))
		t->needs_check = false;
	else if (t->is_unread)
		t->needs_check = true;
	if (!t->needs_check || t->check_ms > clock_ms())
		return false;
	t->needs_check = false;
	t->check_ms = clock_ms() + (int64_t)(reach->bytes / CHECKED_PER_MS);
	text_hash_start(&hash, 0);
	for (ssize_t n = 1; n > 0 && hash.offset < reach->bytes;) {
		n = pread(t->fd, bytes, MIN(STEP, reach->bytes - hash.offset),
			  (off_t)(t->mark->skip + hash.offset));
		text_hash_add(&hash, (struct slice){ bytes, n > 0 ? (size_t)n : 0 });
	}
	return reach->bytes && text_hash_value(&hash) != reach->hash;
}

int track_read(struct follower *f, struct track *t, bool is_last_round)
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
	if (!anchors_hold(t->fd, &t->anchors) || has_changed_inside(t))
		TRY(start_over(f, t));
	if (t->listed_mtime) {
		struct input in = input_of(t, NULL);

		TRY(neighbours_visit(&f->session.visitor, &in, t->listed_mtime, 0));
		t->listed_mtime = 0;
	}
	TRY(read_news(&(struct look){ f, t, rested_ms(t), is_last_round }));
	t->is_leaving = false;
	if (t->is_open_ended && rest_that_ends_it(t) != NEVER)
		track_due(f, t, t->changed_ms + rest_that_ends_it(t));
	if (t->needs_check)
		track_due(f, t, t->check_ms);
	if (t->is_lost)
		track_due(f, t, clock_ms() + LOST_CHECK_MS);
	return spent && !t->is_open_ended && (!t->is_unread || t->is_packed);
}
