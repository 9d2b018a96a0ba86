#include "ingest/decode/journal.h"

bool starts_as_journal(struct slice head)
{
	return slice_starts(head, S("LPKSHHRH"));
}

#ifndef HAVE_LIBSYSTEMD

int journal_decode(struct stream **s, struct error *err)
{
	return error_set(err, ENOTSUP,
			 "%s: a systemd journal, and this tallyfs was built without libsystemd; "
			 "build it with libsystemd-dev, or pipe in journalctl -o json --file",
			 (*s)->path);
}

bool stream_is_journal(UNUSED const struct stream *s)
{
	return false;
}

int journal_resume(UNUSED struct stream *s, UNUSED uint64_t entries, UNUSED uint64_t bytes,
		   UNUSED struct buf *place, UNUSED struct error *err)
{
	return 0;
}

#else

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/temp.h"
#include "ingest/decode/journal_line.h"
#include "ingest/stop.h"

enum { STEP = 64 << 10 };

struct journal_stream {
	struct stream stream;
	sd_journal *journal;
	struct journal_line line;
	size_t used;      /* of the line's text */
	uint64_t entries; /* that have been passed */
	/* Where journal_resume() has left it. The cursor is of the entry before, or NULL. */
	uint64_t mark_entries, mark_bytes;
	char *mark_cursor;
};

static int failed(const struct journal_stream *j, int status, struct error *err)
{
	return error_set(err, ENODATA, "%s: the journal is damaged after entry %" PRIu64 ": %s",
			 j->stream.path, j->entries, strerror(-status));
}

static int journal_fill(struct stream *s, char *out, size_t n, size_t *got, struct error *err)
{
	struct journal_stream *j = (struct journal_stream *)s;

	TRY(stop_check(err));
	while (*got < n) {
		if (j->used == j->line.text.len) {
			int more = sd_journal_next(j->journal);

			j->used = j->line.text.len = 0;
			more = more > 0 ? journal_line_write(&j->line, j->journal) : more;
			if (more <= 0)
				return more ? failed(j, more, err) : 0;
			j->entries++;
		}

		size_t count = MIN(n - *got, j->line.text.len - j->used);

		memcpy(out + *got, j->line.text.at + j->used, count);
		j->used += count;
		*got += count;
	}
	return 0;
}

/*
 * Goes to the entry with this cursor, which is entry number `entries`. If the cursor is NULL or is
 * not found, goes to the start and returns false.
 */
static bool go_to(struct journal_stream *j, const char *cursor, uint64_t entries)
{
	bool found = cursor && sd_journal_seek_cursor(j->journal, cursor) >= 0 &&
		     sd_journal_next(j->journal) > 0 &&
		     sd_journal_test_cursor(j->journal, cursor) > 0;

	if (!found)
		sd_journal_seek_head(j->journal);
	j->entries = found ? entries : 0;
	j->used = j->line.text.len = 0;
	return found;
}

static int journal_seek(struct stream *s, uint64_t offset, struct error *err)
{
	struct journal_stream *j = (struct journal_stream *)s;
	bool is_past_mark =
		go_to(j, offset >= j->mark_bytes ? j->mark_cursor : NULL, j->mark_entries);
	char passed[STEP];

	for (uint64_t left = offset - (is_past_mark ? j->mark_bytes : 0); left;) {
		size_t got = 0;

		TRY(journal_fill(s, passed, MIN(left, STEP), &got, err));
		if (!got)
			break;
		left -= got;
	}
	return 0;
}

static void journal_release(struct stream *s)
{
	struct journal_stream *j = (struct journal_stream *)s;

	sd_journal_close(j->journal);
	journal_line_release(&j->line);
	free(j->mark_cursor);
}

static const struct stream_ops journal_ops = { journal_fill, journal_seek, journal_release };

bool stream_is_journal(const struct stream *s)
{
	return s->ops == &journal_ops;
}

static int open_file(struct journal_stream *j, int fd, struct error *err)
{
	int own = fcntl(fd, F_DUPFD_CLOEXEC, 0); /* libsystemd keeps it, if it succeeds */
	int status = own < 0 ? -errno : sd_journal_open_files_fd(&j->journal, &own, 1, 0);

	if (status < 0 && own >= 0)
		close(own);
	if (status < 0)
		return error_set(err, EBADMSG, "%s: cannot be opened as a systemd journal: %s",
				 j->stream.path,
				 status == -EPROTONOSUPPORT
					 ? "it is newer than this machine's libsystemd"
					 : strerror(-status));
	return sd_journal_set_data_threshold(j->journal, LONGEST_FIELD + 1);
}

static int fill_copy(struct journal_stream *j, int copy, struct error *err)
{
	char bytes[STEP];
	ssize_t n;

	stream_last_pass(j->stream.below);
	while ((n = stream_read(j->stream.below, bytes, STEP, err)) > 0)
		if (write(copy, bytes, (size_t)n) != n)
			return temp_failed(err);
	return (int)n;
}

/* libsystemd opens only a file that has a name. */
static int open_copy(struct journal_stream *j, struct error *err)
{
	AUTO_FREE char *path = temp_template();
	AUTO_FD copy = mkostemp(path, O_CLOEXEC);

	if (copy < 0)
		return temp_failed(err);

	int status = fill_copy(j, copy, err);

	status = status < 0 ? status : open_file(j, copy, err);
	unlink(path);
	return status;
}

int journal_decode(struct stream **s, struct error *err)
{
	struct stat st;
	struct stream *below = *s;
	struct journal_stream *j = stream_new(sizeof(*j), &journal_ops, below->path);

	j->stream.below = below;
	*s = &j->stream;
	if (below->random_access && below->fd >= 0 && !fstat(below->fd, &st) && st.st_nlink)
		return open_file(j, below->fd, err);
	return open_copy(j, err);
}

int journal_resume(struct stream *s, uint64_t entries, uint64_t bytes, struct buf *place,
		   struct error *err)
{
	struct journal_stream *j = (struct journal_stream *)s;
	struct slice cursor = slice_of(buf_string(place));
	uint64_t known = 0;
	int more = 1;
	bool is_known =
		slice_take_u64(&cursor, &known) && known <= entries && slice_skip(&cursor, S(" "));

	go_to(j, is_known ? cursor.ptr : NULL, known);
	while (j->entries < entries && (more = sd_journal_next(j->journal)) > 0)
		j->entries++;
	s->filled = UINT64_MAX; /* so the next read seeks */
	free(TAKE(j->mark_cursor));
	if (more > 0)
		more = sd_journal_get_cursor(j->journal, &j->mark_cursor) < 0 ? -EBADMSG : 1;
	if (more <= 0)
		return more ? failed(j, more, err) : 0;
	j->mark_entries = entries;
	j->mark_bytes = bytes;
	place->len = 0;
	buf_printf(place, "%" PRIu64 " %s", entries, j->mark_cursor);
	return sd_journal_next(j->journal) != 0;
}

#endif
