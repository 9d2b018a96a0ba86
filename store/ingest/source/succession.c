#include "ingest/source/succession.h"

#include "ingest/options.h"
#include "ingest/source/target.h"
#include "ingest/walk/listing.h"

/* Gives 1 if the snapshot has the source, and that has a file. */
static int load_last_file(struct session *s, uint32_t source, struct stored_file *out)
{
	if (source >= s->snapshot->source_count)
		return 0;
	TRY(source_get(s->snapshot, source, &out->source, s->err));
	if (!out->source.files.len)
		return 0;
	out->index = (uint32_t)out->source.files.len - 1;
	TRY(stored_file_load(s, out));
	return 1;
}

int finish_rotations(struct session *s, const struct incoming *a,
		     const struct stored_file *predecessor)
{
	const struct input *in = a->in;
	AUTO_STORED_FILE last = { 0 };

	if (in->is_rotation || in->archive_path_len || input_is_pipe(in))
		return 0;
	if (predecessor) {
		TRY(neighbours_visit(&s->visitor, in, predecessor->origin.mtime,
				     (uint32_t)predecessor->record.inode));
		return 1;
	}
	/* A named log that was empty has no predecessor, and its rotations are not listed. */
	if (!in->is_argument || a->source >= s->snapshot->source_count)
		return 0;

	int has_last = load_last_file(s, a->source, &last);

	TRY(has_last);
	TRY(neighbours_visit(&s->visitor, in,
			     has_last ? last.origin.mtime : (last.source.batch_time - 1) * MICROS,
			     0));
	return 1;
}

static struct slice present_name(const struct stored_file *file)
{
	return base_name(slice_of(origin_place(&file->origin)));
}

static bool holds_results(const struct stored_file *file)
{
	const struct reader *format = reader_named(file->record.format);

	return format && format->kind == READS_COUNTERS &&
	       (format->has_only_results || !is_timed(&file->record));
}

bool is_backup(const struct stored_file *file)
{
	struct slice name = present_name(file);
	struct slice first_name = slice_of(file->origin.file_name);

	return holds_results(file) && slice_starts(name, first_name) &&
	       !may_be_rotation(name, first_name);
}

/*
 * Whether output has been moved aside, under a name of its own or with its directory. The next file
 * at its path is then another run.
 */
static bool was_put_away(const struct stored_file *file)
{
	struct slice name = present_name(file);
	struct slice first_name = slice_of(file->origin.file_name);

	if (!file->origin.moved_to)
		return false;
	if (slice_eq(name, first_name))
		return holds_results(file) || !is_timed(&file->record);
	return holds_results(file) && !is_backup(file) && !may_be_rotation(name, first_name);
}

/* A log's next file is read as the last one was. */
static void inherit_options(const struct session *s, const struct origin *last,
			    struct origin *origin)
{
	AUTO_FREE char *path = origin_pattern_path(origin);
	AUTO_BUF options = { 0 };

	buf_add(&options, origin_options(last));
	options_remove(&options, "job");
	options_remove(&options, "year");
	if (!has_same_owner(origin, last))
		options_remove(&options, "trust");
	options_update(&origin->options, buf_slice(&options), &s->options->read, path);
}

int choose_source(struct session *s, const struct incoming *a,
		  const struct stored_file *predecessor, struct origin *out)
{
	uint32_t id = predecessor ? predecessor->source.id : a->source;
	AUTO_STORED_FILE last = { 0 };
	int has_last = *a->in->identity == '/' ? load_last_file(s, id, &last) : 0;

	TRY(has_last);
	if ((predecessor && file_is_pending(s, id, predecessor->index)) ||
	    (has_last && (holds_results(&last) || !is_timed(&last.record)) &&
	     session_is_pending(s, move_key(id, last.index)))) {
		TRY(session_drain(s));
		return 1;
	}
	origin_copy(out, &a->origin);
	if (id == NO_SOURCE || (has_last && !predecessor && was_put_away(&last)))
		return target_create(s, a->in);
	if (has_last && (!predecessor || is_timed(&last.record)))
		inherit_options(s, &last.origin, out);
	if (!predecessor && has_last && is_backup(&last) && !a->in->is_rotation)
		predecessor = &last;
	if (predecessor && may_share_lines(a, &predecessor->origin))
		out->overwrites = predecessor->index + 1;
	TRY(target_open(s, id));
	if (out->overwrites)
		session_note(s, overwrite_key(id, out->overwrites - 1), TIME_NONE);
	return 0;
}

void note_lost_log(struct session *s, const struct incoming *a,
		   const struct stored_file *predecessor)
{
	const struct source_file *old = &predecessor->record;

	if (!s->is_caught_up && !a->labels.job && !a->in->archive_path_len && holds_log(old) &&
	    (is_timed(old) || (old->inode && old->inode != a->in->inode)))
		vec_push(&s->lost_logs,
			 (struct lost_log){ predecessor->source.id, predecessor->index,
					    xstrdup(a->in->path) });
}
