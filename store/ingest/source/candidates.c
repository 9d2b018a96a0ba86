#include "ingest/source/candidates.h"

#include "ingest/decode/journal.h"
#include "ingest/source/target.h"

/* Thousands of files may share a name or a first line. Their other keys then tell them apart. */
enum { MOST_FOR_A_KEY = 16 };

void file_candidates_release(struct file_candidates *c)
{
	vec_release(&c->list);
}

void add_source_once(const struct session *s, uint32_t id, struct id_list *ids)
{
	vec_each(known, &ids->ids)
		if (*known == id)
			return;
	if (id < s->snapshot->source_count)
		vec_push(&ids->ids, id);
}

int find_sources(struct session *s, uint64_t key, struct id_list *ids)
{
	AUTO(id_list_release) struct id_list found = { 0 };

	if (key)
		TRY(lookup_find(s->snapshot, BY_FILE_KEY, number_key(&key), MOST_FOR_A_KEY, &found,
				s->err));
	vec_each(id, &found.ids)
		add_source_once(s, *id, ids);
	return 0;
}

static struct file_keys keys_of(const struct incoming *a)
{
	return file_keys_of(
		&(struct source_file){ first_line_hash(buf_slice(&a->head)), a->in->inode },
		&a->origin);
}

/*
 * Calls visit() for each file of the input's source and of those under these keys, a source's
 * latest file first, until that gives other than 0. `file` has no origin yet.
 */
static int each_file(struct session *s, const struct incoming *a, const uint64_t *keys,
		     size_t count, struct stored_file *file,
		     int (*visit)(struct session *s, const struct incoming *a,
				  struct stored_file *file, void *context),
		     void *context)
{
	AUTO(id_list_release) struct id_list ids = { 0 };

	add_source_once(s, a->source, &ids);
	for (size_t next = 0, key = 0; next < ids.ids.len || key < count;) {
		if (next == ids.ids.len) {
			TRY(find_sources(s, keys[key++], &ids));
			continue;
		}
		TRY(source_get(s->snapshot, ids.ids.at[next++], &file->source, s->err));
		for (size_t i = file->source.forgotten ? 0 : file->source.files.len; i--;) {
			file->index = (uint32_t)i;
			TRY(source_file_get(s->snapshot, &file->source, file->index, &file->record,
					    s->err));

			int result = visit(s, a, file, context);

			if (result)
				return result;
		}
	}
	return 0;
}

static int is_unchanged(struct session *s, const struct incoming *a, struct stored_file *file,
			UNUSED void *context)
{
	if (file->record.version != a->in->version)
		return 0;
	TRY(stored_file_load(s, file));
	return 1;
}

int find_unchanged(struct session *s, const struct incoming *a, struct stored_file *out)
{
	return a->in->version ? each_file(s, a, &a->in->inode, 1, out, is_unchanged, NULL) : 0;
}

static bool has_text(const struct source_file *record)
{
	return record->bytes || record->tail_bytes;
}

/*
 * Returns 1 for the file that was last seen at the input's path. Returns 2, which ends the search,
 * for one that has moved away from there, since any earlier one was written over.
 */
static int is_predecessor(struct session *s, const struct incoming *a, struct stored_file *file,
			  UNUSED void *context)
{
	if (!has_text(&file->record) ||
	    (file->source.id != a->source && *file->source.identity != '/'))
		return 0;
	TRY(stored_file_load(s, file));
	if (!strcmp(origin_place(&file->origin), a->in->real_path))
		return session_is_pending(s, move_key(file->source.id, file->index)) ? 2 : 1;
	return strcmp(file->origin.path, a->in->real_path) ? 0 : 2;
}

int find_predecessor(struct session *s, const struct incoming *a, struct stored_file *out)
{
	uint64_t key = keys_of(a).of[KEY_PLACE];
	int found = each_file(s, a, &key, *a->in->identity == '/', out, is_predecessor, NULL);

	return found > 1 ? 0 : found;
}

struct gathering {
	struct file_candidates *out;
	struct file_keys keys;
	uint32_t overwritten_in; /* the source in which a later file has had the input's place */
	bool text_recurs;        /* another file that is there starts like the input */
};

static int gather(struct session *s, const struct incoming *a, struct stored_file *file,
		  void *context)
{
	const struct source_file *record = &file->record;
	struct gathering *g = context;
	bool is_own = file->source.id == a->source || record->inode == a->in->inode;
	bool is_overwritten = g->overwritten_in == file->source.id;

	if (!has_text(record) || (stream_is_journal(a->in->stream) && !record->lines))
		return 0;
	if (a->in->inode && record->inode == a->in->inode)
		g->overwritten_in = file->source.id;
	/* A first line that is not whole yet may be the start of any other. */
	if (record->first_line_hash != g->keys.of[KEY_FIRST_LINE] &&
	    !(is_own && (!record->lines || !slice_has(buf_slice(&a->head), '\n'))))
		return 0;
	TRY(stored_file_load(s, file));
	/*
	 * A file that has its old content again has been written anew, so it is not that old file.
	 */
	if (is_overwritten && !strcmp(origin_place(&file->origin), a->in->real_path))
		return 0;

	struct weighing weighing = weigh(s, a, file);

	/*
	 * A table that has lost its last rows at the same path is a new version, not an older copy.
	 */
	weighing.may_be_cut = !weighing.needs_growth &&
			      (holds_log(record) || input_is_pipe(a->in) || is_timed(record) ||
			       strcmp(origin_place(&file->origin), a->in->real_path) != 0);
	g->text_recurs |= weighing.is_in_place;
	if (weighing.likeness)
		vec_push(&g->out->list,
			 (struct file_candidate){ file->source.id, file->index, *record, weighing,
						  file->source.id == a->source ||
							  file->listed_keys.of[KEY_PLACE] ==
								  g->keys.of[KEY_PLACE] });
	return 0;
}

int file_candidates_find(struct session *s, const struct incoming *a, struct file_candidates *out)
{
	struct gathering g = { out, keys_of(a), NO_SOURCE };
	AUTO_STORED_FILE file = { 0 };
	size_t kept = 0;

	/* Many jobs print the same first line, and a job's own file is no other job's. */
	TRY(each_file(s, a, g.keys.of, a->labels.job ? KEY_FIRST_LINE : KEY_FIRST_LINE + 1, &file,
		      gather, &g));
	vec_each(candidate, &out->list)
		if (!g.text_recurs || !candidate->weighing.rests_on_name)
			out->list.at[kept++] = *candidate;
	out->list.len = kept;
	return 0;
}
