#include "ingest/source/bind.h"

#include "ingest/options.h"
#include "ingest/source/target.h"

/* If the user has given other options than the origin has, sets `out` to all of the new ones. */
static bool find_new_options(const struct session *s, const struct origin *origin, struct buf *out)
{
	if (!options_are_given(&s->options->read))
		return false;

	AUTO_FREE char *path = origin_pattern_path(origin);

	options_update(out, origin_options(origin), &s->options->read, path);
	return !slice_eq(buf_slice(out), origin_options(origin));
}

bool options_differ(const struct session *s, const struct origin *origin)
{
	AUTO_BUF options = { 0 };

	return find_new_options(s, origin, &options);
}

/* Notes the file's new options. Its lines stay as they were read until the rebuild at the end. */
static void update_options(struct session *s, struct stored_file *file)
{
	struct origin *origin = &file->origin;
	AUTO_BUF options = { 0 };

	if (find_new_options(s, origin, &options))
		buf_set(&origin->new_options, buf_slice(&options));
	if (!origin->new_options.len)
		return;
	s->report->files_read_again++;
	if (!s->to_read_again.ids.len || *vec_last(&s->to_read_again.ids) != file->source.id)
		vec_push(&s->to_read_again.ids, file->source.id);
}

bool origin_update(struct session *s, const struct incoming *a, enum likeness likeness,
		   struct stored_file *file)
{
	const struct origin *now = &a->origin;
	struct origin *origin = &file->origin;
	struct source_file *record = &file->record;
	bool is_same_file = record->inode == a->in->inode && record->version == a->in->version;
	AUTO_BUF before = { 0 };
	AUTO_BUF after = { 0 };

	if (likeness == LIKE_A_COPY)
		return false;
	origin_encode(&before, origin);
	update_options(s, file);
	/* A hard link leaves the file where it is. */
	if (strcmp(origin_place(origin), now->path) != 0 &&
	    (likeness != SAME_INODE || !stored_file_is_in_place(file))) {
		free(origin->moved_to);
		origin->moved_to = strcmp(origin->path, now->path) ? xstrdup(now->path) : NULL;
	}
	/* Whoever archives a user's file does not become its author. */
	if (likeness == SAME_INODE || has_same_owner(origin, now) || origin->uid == OWNER_UNKNOWN ||
	    !strcmp(origin->path, now->path)) {
		origin->uid = now->uid;
		origin->gid = now->gid;
		origin->mode = now->mode;
		origin->is_sites = now->is_sites;
		origin->is_public = now->is_public;
	}
	origin->mtime = now->mtime;
	if (a->cursor->len)
		buf_set(&origin->cursor, buf_slice(a->cursor));
	record->inode = a->in->inode;
	origin_encode(&after, origin);
	return !is_same_file || !slice_eq(buf_slice(&before), buf_slice(&after));
}

/* A file whose first record was never whole has left an entry with nothing in it. */
static uint32_t add_file(struct target *target)
{
	const struct known_file *last = target->files.len ? vec_last(&target->files) : NULL;

	if (last && !last->in_flight && !last->record.bytes && !last->record.tail_bytes)
		target->files.len--;
	vec_push(&target->files,
		 (struct known_file){
			 .record = { .times = { .first = TIME_NONE, .last = TIME_NONE } } });
	return (uint32_t)target->files.len - 1;
}

static bool is_same_reach(const struct source_file *a, const struct source_file *b)
{
	return a->bytes == b->bytes && a->hash == b->hash && a->tail_bytes == b->tail_bytes;
}

void feed_bind(struct session *s, struct feed *feed, struct resume *resume)
{
	struct target *target = s->target;

	target_note_pending(s);
	shared_drop(feed->target);
	feed->target = shared_hold(target);
	feed->is_new &= !feed->started;
	if (resume->index == NO_FILE && !resume->complete) {
		resume->index = add_file(target);
		feed->is_new = true;
	}
	resume->source = target->source.id;
	feed->index = resume->index;
	if (feed->index != NO_FILE) {
		struct known_file *file = &target->files.at[feed->index];

		feed->started &= is_same_reach(&file->record, &feed->record);
		file->record.first_line_hash = feed->record.first_line_hash;
		file->record.inode = feed->record.inode;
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

/* Makes the source the target, with a record of this file that is up to date. */
static int open_file(struct session *s, uint32_t source, uint32_t index)
{
	if (file_is_pending(s, source, index))
		TRY(session_drain(s));
	return target_open(s, source);
}

int feed_rebind(struct session *s, struct feed *feed, struct resume *resume)
{
	TRY(open_file(s, feed->info.source, feed->index));
	if (s->target->source.forgotten || feed->index >= s->target->files.len ||
	    !is_same_reach(&s->target->files.at[feed->index].record, &feed->record))
		return 1;
	resume->replaces_tail = feed->replaces_tail;
	feed_bind(s, feed, resume);
	return 0;
}

int stored_file_put(struct session *s, const struct stored_file *file)
{
	TRY(open_file(s, file->source.id, file->index));

	AUTO_DROP struct feed *feed = feed_new(s->target, &file->origin, file->origin.path);
	struct resume resume = { .index = file->index };
	const struct source_file *record = &feed->record;

	feed->record = file->record;
	feed->listed_keys = file->listed_keys;
	feed_bind(s, feed, &resume);
	batch_part(pipeline_batch(s->pipeline), feed, s->target->lines + 1,
		   &(struct reach){ record->lines, record->bytes, record->hash, record->tail_bytes,
				    record->tail_hash, file->record.version });
	return 0;
}

int stored_file_found(struct session *s, uint32_t source, uint32_t index)
{
	AUTO_STORED_FILE later = { .index = index };
	size_t kept = 0;

	vec_each(log, &s->lost_logs) {
		if (log->source == source && log->index == index)
			free(log->path);
		else
			s->lost_logs.at[kept++] = *log;
	}
	s->lost_logs.len = kept;
	if (session_is_pending(s, overwrite_key(source, index)))
		TRY(session_drain(s));
	TRY(source_get(s->snapshot, source, &later.source, s->err));
	while (++later.index < later.source.files.len) {
		TRY(stored_file_load(s, &later));
		if (later.origin.overwrites != index + 1)
			continue;
		later.origin.overwrites = 0;
		TRY(stored_file_put(s, &later));
	}
	return 0;
}
