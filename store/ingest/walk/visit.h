/* What becomes of one opened file: text goes to the visitor, and an archive is walked. */
#pragma once

#include <sys/stat.h>

#include "ingest/decode/stream.h"
#include "ingest/walk/file_identity.h"
#include "ingest/walk/file_status.h"
#include "ingest/walk/listing.h"

struct file_visit {
	const struct input_visitor *visitor;
	const struct listing *listing;
	const struct listed_file *entry;
	const struct listed_file *namer; /* the entry of its source that was listed first */
	const char *path;
	struct file_status status;
	uint64_t version;
	unsigned depth; /* how many archives it is in */
	struct meter *meter;
	/* Of the file on disk, which may be an archive that this one is in: */
	uint64_t inode;
	int64_t disk_mtime;
	void *prepared; /* as in struct input; owned */
};

/* On any thread, ahead of visit_stream(): has the visitor prepare for a file of plain text. */
void visit_prepare(struct file_visit *v, struct stream *raw);
/* Frees the stream. Fails only if the visitor does. */
int visit_stream(const struct file_visit *v, struct stream *raw);
/* The same for a stream that is known to be text. It borrows that. */
int visit_text(const struct file_visit *v, struct stream *s);
/* For a file that was rotated after it was listed: visits what may hold the lines that it had. */
int visit_rotations(const struct file_visit *v);
/* For a named file that is not there. It counts as empty, which has its rotations looked for. */
int visit_missing(const struct file_visit *v);

/* The index of the entry that names the source whose first entry has the index `start`. */
size_t find_namer(const struct listing *l, size_t start);

void report_skipped(const struct input_visitor *visitor, bool failed, const char *fmt, ...)
	__attribute__((format(printf, 3, 4)));

/* "a socket", and so on, for what is neither a regular file nor a directory. */
const char *special_file_kind(mode_t mode);

/* Adds the files that `paths` stand for, each once, and reports what cannot be listed. */
void list_files(struct listing *l, char *const *paths, size_t count,
		const struct input_visitor *visitor);

/* Adds what one path below an origin stands for, if it still exists. */
void list_files_below(struct listing *l, uint32_t origin, const char *path,
		      const struct input_visitor *visitor);
/* Whether an argument is read as a pipe, whatever it leads to. */
bool names_descriptor(struct slice path);

/* The members of an archive, from a first pass over it. */
struct archive_index *archive_index_new(const struct file_visit *v, struct stream *s);
void archive_index_free(struct archive_index *index);
DEFINE_AUTO(struct archive_index, archive_index_free);
struct listing *archive_listing(struct archive_index *index);
/* The second pass. Fails only if the visitor does. */
int archive_visit(const struct file_visit *v, struct archive_index *index, struct stream *s);
