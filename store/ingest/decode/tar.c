#include "ingest/decode/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

#include "base/line.h"
#include "ingest/walk/file_status.h"

enum { PIECE_SIZE = 64 << 10 };

struct tar {
	struct archive *archive;
	struct stream *stream;
	bool opened;
	bool exhausted;       /* libarchive asked for more than there is */
	struct error failure; /* the first, which every later call repeats */
	struct buf path, link;
	uint64_t size; /* of the current member */
	char piece[PIECE_SIZE];
};

struct tar_content {
	struct stream stream;
	struct tar *tar;
	struct slice block; /* the next data, which in a sparse file may follow a hole */
	uint64_t block_offset;
	bool at_last_block;
};

static struct archive *new_tar_reader(void)
{
	struct archive *archive = archive_read_new();

	if (!archive)
		out_of_memory();
	archive_read_support_format_tar(archive);
	return archive;
}

/* The oldest kind of tar has no magic, so libarchive is asked. */
static bool opens_as_tar(struct slice head)
{
	struct archive *archive = new_tar_reader();
	bool opens = archive_read_open_memory(archive, head.ptr, head.len) == ARCHIVE_OK;

	archive_read_free(archive);
	return opens;
}

bool is_tar(struct slice head)
{
	enum { MAGIC_OFFSET = 257 };
	struct slice magic = slice_from(head, MAGIC_OFFSET);

	if (!slice_has(slice_head(head, MAGIC_OFFSET), 0))
		return false;
	return slice_starts(magic, S("ustar\0")) || slice_starts(magic, S("ustar  \0")) ||
	       (head.ptr[0] && opens_as_tar(head));
}

/* A failure of the stream is passed as its end, so that libarchive uses the bytes before it. */
static la_ssize_t read_piece(UNUSED struct archive *archive, void *context, const void **piece)
{
	struct tar *t = context;
	struct error err;
	ssize_t got = stream_read(t->stream, t->piece, sizeof(t->piece), &err);

	*piece = t->piece;
	t->exhausted = got <= 0;
	return MAX(got, 0);
}

static la_int64_t skip_bytes(UNUSED struct archive *archive, void *context, la_int64_t count)
{
	struct tar *t = context;

	if (!t->stream->random_access)
		return 0;
	t->stream->position += (uint64_t)count;
	return count;
}

struct tar *tar_open(struct stream *s)
{
	struct tar *t = NEW(struct tar);

	t->stream = s;
	s->position = 0;
	t->archive = new_tar_reader();
	/* Otherwise whatever follows a block of NULs would be dropped without a word. */
	archive_read_set_format_option(t->archive, "tar", "read_concatenated_archives", "1");
	t->opened =
		archive_read_open2(t->archive, t, NULL, read_piece, skip_bytes, NULL) == ARCHIVE_OK;
	return t;
}

void tar_close(struct tar *t)
{
	archive_read_free(t->archive);
	buf_release(&t->path);
	buf_release(&t->link);
	free(t);
}

static int tar_failed(struct tar *t, struct error *err)
{
	const char *path = t->stream->path, *cause = archive_error_string(t->archive);

	if (t->failure.code)
		*err = t->failure;
	else if (t->exhausted && t->stream->failure.code)
		*err = t->stream->failure;
	else if (t->exhausted)
		error_format(err, ENODATA, "%s: cut short: unexpected end of tar archive", path);
	else
		error_format(err, EBADMSG, "%s: corrupt tar archive (%s)", path,
			     cause ? cause : "bad header");
	t->failure = *err;
	return error_negative(err->code);
}

static struct slice tidy_path(struct buf *out, const char *path)
{
	struct slice rest = slice_of(path ? path : ""), part;

	out->len = 0;
	while (slice_next(&rest, '/', &part)) {
		if (!part.len || slice_eq(part, S(".")))
			continue;
		if (out->len)
			buf_addc(out, '/');
		buf_add(out, part);
	}
	return buf_slice(out);
}

static void describe(struct tar *t, struct archive_entry *entry, struct tar_member *member)
{
	const char *path = archive_entry_pathname(entry), *link = archive_entry_hardlink(entry);
	int64_t seconds = archive_entry_mtime(entry);

	member->path = tidy_path(&t->path, path ? path : archive_entry_pathname_utf8(entry));
	if (!member->path.len)
		member->path = S("unnamed");
	member->link = tidy_path(&t->link, link);
	member->type = link ? S_IFREG : archive_entry_filetype(entry);
	member->status = (struct file_status){
		MIN(MAX(seconds, 0), (int64_t)UINT32_MAX) * MICROS +
			archive_entry_mtime_nsec(entry) / 1000,
		(uint32_t)archive_entry_uid(entry),
		(uint32_t)archive_entry_gid(entry),
		archive_entry_perm(entry),
	};
	member->status.is_sites =
		file_is_sites(member->status.uid, archive_entry_uname(entry), member->status.mode);
	t->size = (uint64_t)MAX(archive_entry_size(entry), 0);
}

int tar_next(struct tar *t, struct tar_member *member, struct error *err)
{
	struct archive_entry *entry;

	if (!t->opened || t->failure.code)
		return tar_failed(t, err);
	int result = archive_read_next_header(t->archive, &entry);

	if (result == ARCHIVE_EOF) {
		/* libarchive does not miss the end marker of an archive cut between two members. */
		bool marked = archive_filter_bytes(t->archive, 0) >
			      archive_read_header_position(t->archive);

		return marked && !t->stream->failure.code ? 0 : tar_failed(t, err);
	}
	/* A warning is about a name that the locale cannot spell, which is then kept as it is. */
	if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
		return tar_failed(t, err);
	describe(t, entry, member);
	return 1;
}

static int next_block(struct tar_content *c, struct error *err)
{
	const void *data = NULL;
	la_int64_t offset = 0;
	size_t size = 0;
	int result = archive_read_data_block(c->tar->archive, &data, &size, &offset);

	if (result == ARCHIVE_EOF) {
		c->at_last_block = true;
		c->block_offset = c->tar->size;
		return 0;
	}
	if (result != ARCHIVE_OK || offset < (la_int64_t)c->stream.filled) {
		tar_failed(c->tar, err);
		return error_set(err, err->code, "%s: %s with its archive", c->stream.path,
				 err->code == ENODATA ? "cut short" : "damaged");
	}
	c->block = (struct slice){ data, size };
	c->block_offset = (uint64_t)offset;
	return 0;
}

/* archive_read_data() would drop the bytes that precede a failure. */
static int content_fill(struct stream *s, char *out, size_t n, size_t *got, struct error *err)
{
	struct tar_content *c = (struct tar_content *)s;

	while (!c->block.len && !c->at_last_block)
		TRY(next_block(c, err));
	if (s->filled < c->block_offset) {
		*got = MIN(n, c->block_offset - s->filled);
		memset(out, 0, *got);
	} else if (c->block.len) {
		*got = MIN(n, c->block.len);
		memcpy(out, c->block.ptr, *got);
		c->block = slice_from(c->block, *got);
	}
	return 0;
}

struct stream *tar_content(struct tar *t, const char *path)
{
	static const struct stream_ops ops = { .fill = content_fill };
	struct tar_content *c = stream_new(sizeof(*c), &ops, path);

	c->tar = t;
	return &c->stream;
}
