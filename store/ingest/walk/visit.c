#include "ingest/walk/visit.h"

#include <sys/stat.h>

#include "base/line.h"
#include "ingest/decode/binary.h"
#include "ingest/decode/codec.h"
#include "ingest/decode/tar.h"
#include "ingest/walk/neighbours.h"

enum { DEPTH_LIMIT = 2 };

void report_skipped(const struct input_visitor *visitor, bool failed, const char *fmt, ...)
{
	AUTO_BUF message = { 0 };
	va_list args;

	va_start(args, fmt);
	buf_vprintf(&message, fmt, args);
	va_end(args);
	visitor->skipped(visitor->context, failed, buf_string(&message));
}

const char *special_file_kind(mode_t mode)
{
	if (S_ISFIFO(mode))
		return "a named pipe";
	if (S_ISLNK(mode))
		return "a symbolic link";
	return S_ISSOCK(mode) ? "a socket" : "a device";
}

size_t find_namer(const struct listing *l, size_t start)
{
	while (l->entries.at[start].position != l->entries.at[start].source)
		start++;
	return start;
}

/*
 * Visits the stream as an input. If `s` is NULL, it visits the file's rotations instead. If
 * `prepared` is not NULL, the visitor only prepares.
 */
static int visit_input(const struct file_visit *v, struct stream *s, bool is_guess, void **prepared)
{
	const struct walk_root *origin = entry_origin(v->listing, v->entry);
	const char *given = origin->is_argument ? v->visitor->name : NULL;
	struct slice stem = entry_stem(v->listing, v->entry);
	AUTO_FREE char *file_name = slice_dup(base_name(stem));
	AUTO_FREE char *identity =
		given ? xprintf("name:%s", given) : slice_concat(slice_of(origin->real), stem);
	AUTO_FREE char *name =
		given ? xstrdup(given)
		      : entry_name(v->listing, v->namer, entry_stem(v->listing, v->namer));
	AUTO_FREE char *real_path = xconcat(origin->real, entry_path(v->listing, v->entry));
	struct input in = { v->path,   identity,   name, file_name,    real_path,
			    v->status, v->version, s,    s && s->below };

	in.inode = v->depth ? member_inode(v->inode, v->disk_mtime, real_path) : v->inode;
	in.is_guess = is_guess;
	in.is_argument = origin->is_argument;
	in.archive_path_len = v->depth ? strlen(origin->real) - 1 : 0;
	in.is_rotation = v->entry->age != AGE_CURRENT;
	in.prepared = s && !in.is_decoded ? v->prepared : NULL;
	if (prepared) {
		*prepared = v->visitor->prepare(v->visitor->context, &in);
		return 0;
	}
	return s ? v->visitor->file(v->visitor->context, &in)
		 : neighbours_visit(v->visitor, &in, (int64_t)v->entry->mtime_s * MICROS, 0);
}

int visit_text(const struct file_visit *v, struct stream *s)
{
	return visit_input(v, s, false, NULL);
}

int visit_rotations(const struct file_visit *v)
{
	return visit_input(v, NULL, false, NULL);
}

int visit_missing(const struct file_visit *v)
{
	AUTO(stream_free_p) struct stream *s = stream_of_spool(&(struct spool){ 0 }, v->path);

	return visit_input(v, s, true, NULL);
}

static int visit_archive(const struct file_visit *v, struct stream *s)
{
	struct archive_index *index = entry_origin(v->listing, v->entry)->index;
	AUTO(archive_index_free_p) struct archive_index *own = NULL;

	if (v->depth == DEPTH_LIMIT) {
		report_skipped(v->visitor, true,
			       "%s: past the limit of archives within archives, which is %d deep",
			       v->path, DEPTH_LIMIT);
		return 0;
	}
	if (!index)
		index = own = archive_index_new(v, s);
	return archive_visit(v, index, s);
}

/* `kind` is from binary_kind(). */
static void report_binary(const struct file_visit *v, const struct stream *s, const char *kind)
{
	struct slice path = slice_of(v->path);
	bool named_compressed = without_compression_suffix(path).len < path.len;

	if (!*kind && !s->below && (named_compressed || slice_ends(path, S(".tgz"))))
		report_skipped(v->visitor, true,
			       "%s: corrupt: binary, and not compressed as its name says", v->path);
	else
		report_skipped(v->visitor, entry_origin(v->listing, v->entry)->is_argument,
			       "%s: binary file%s", v->path, kind);
}

void visit_prepare(struct file_visit *v, struct stream *raw)
{
	struct slice head = stream_head(raw);

	if (codec_of(head, slice_of(v->path)) || has_odd_byte(head))
		return;
	/* So that the visit finds the same bytes, and need not read them again. */
	raw->keeping = true;
	visit_input(v, raw, false, &v->prepared);
	raw->keeping = false;
}

int visit_stream(const struct file_visit *v, struct stream *raw)
{
	AUTO(stream_free_p) struct stream *s = raw;
	struct slice head;
	struct error err;

	if (stream_decode(&s, &head, &err) < 0) {
		report_skipped(v->visitor, true, "%s", err.text);
		return 0;
	}
	if (is_tar(head))
		return visit_archive(v, s);
	const char *kind = binary_kind(s, head, base_name(entry_stem(v->listing, v->entry)));

	if (s->failure.code && (kind || !s->end))
		report_skipped(v->visitor, true, "%s", s->failure.text);
	else if (kind)
		report_binary(v, s, kind);
	else
		return visit_text(v, s);
	return 0;
}
