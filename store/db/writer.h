/* Changes a store, a batch at a time. A store has one writer at a time, on one thread at a time. */
#pragma once

#include "db/build/merge.h"
#include "db/catalog/expired_marks.h"
#include "db/catalog/learned.h"
#include "db/catalog/origin.h"
#include "db/catalog/source.h"
#include "db/store.h"

enum { HOST_LIMIT = 1 << 21 };

struct writer;

/* Waits for any other writer; without `wait`, gives -EAGAIN instead. */
int writer_open(struct store *store, bool wait, struct writer **out, struct error *err);
void writer_close(struct writer *w);
DEFINE_AUTO(struct writer, writer_close);

/* Lets other writers in. Everything must be committed. */
int writer_pause(struct writer *w, struct error *err);
/* Takes the lock again, or gives -EAGAIN. Gives 1 if the store has changed meanwhile. */
int writer_resume(struct writer *w, struct error *err);

/* The id that the next segment gets. */
uint64_t writer_next_line(const struct writer *w);

/* Other threads may call the next three, unless the writer is paused. */
/* The numbers of hosts, or INTERN_NONE for those that have none yet. */
void writer_find_hosts(struct writer *w, const struct slice *names, size_t count, uint32_t *ids);
/* The numbers of hosts, new if need be. No name holds an LF. */
int writer_hosts(struct writer *w, const struct slice *names, size_t count, uint32_t *ids,
		 struct error *err);
/* Gives each shape its template, new if need be. */
int writer_templates(struct writer *w, struct shapes *shapes, struct error *err);

/* None of the following shows before writer_commit(), and the segment must last until then. */
void writer_put_segment(struct writer *w, struct chunk_writer *out, bool batch_was_full);
/* A new source has the next free id. Sets its batch time if it is new or `changed`. */
void writer_put_source(struct writer *w, struct source *source, bool changed);
/*
 * Lets source_tagged() find a source that has no line to tie a fact to, such as a job's empty
 * output. Call writer_put_source() next.
 */
void writer_tag_source(struct writer *w, struct source *source, struct slice tag);
/* A new file has the next free index. Put the source after it, as that lists its files. */
void writer_put_file(struct writer *w, struct source *source, uint32_t index,
		     const struct source_file *file);
void writer_put_origin(struct writer *w, const struct source *source, uint32_t index,
		       const struct origin *origin);
/* Lets lookup_find() give the source for this key of one of its files. */
void writer_put_file_key(struct writer *w, const struct source *source, uint64_t key);
/* Replaces the earlier record, and works out `batch_time` and `digest` itself. */
void writer_put_learned(struct writer *w, const struct learned *learned);
void writer_put_expired(struct writer *w, uint32_t source, uint32_t file,
			const struct expired *expired);
/* A batch time that is later than the mtime of any file so far. */
int64_t time_after_batch(int64_t latest_batch);
/* Starts a batch of `forget`, whose time is from time_after_batch(). */
void writer_begin_forgetting(struct writer *w);
/* Marks lines as dead. `first` is the store's number for the first of them. */
void writer_kill(struct writer *w, uint64_t first, uint32_t count);

/* After a failure the writer is good only for closing. */
int writer_commit(struct writer *w, struct error *err);

/*
 * Merges young segments, and brings the index across segments up to date. It needs everything
 * committed. Call it after each batch that was not full, and whenever the index is due.
 */
int writer_tidy(struct writer *w, struct error *err);
bool writer_index_is_due(const struct writer *w);
