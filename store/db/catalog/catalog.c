#include "db/catalog/catalog.h"

void catalog_edits_release(struct catalog_edits *edits)
{
	for (enum record_table table = 0; table < RECORD_TABLES; table++)
		record_edits_release(&edits->records[table]);
	for (enum lookup_kind kind = 0; kind < LOOKUP_KINDS; kind++)
		vec_release(&edits->keys[kind].added);
}

size_t catalog_edits_size(const struct catalog_edits *edits)
{
	size_t size = 0;

	for (enum record_table table = 0; table < RECORD_TABLES; table++)
		size += edits->records[table].bytes.len;
	for (enum lookup_kind kind = 0; kind < LOOKUP_KINDS; kind++)
		size += edits->keys[kind].added.len * sizeof(struct lookup_entry);
	return size;
}

int catalog_flush(struct catalog_edits *edits, struct env *env, struct state *state,
		  struct changes *changes, struct error *err)
{
	AUTO_TXN txn = { 0 };

	TRY(txn_begin(env, &txn, err));
	for (enum record_table table = 0; table < RECORD_TABLES; table++)
		TRY(record_edits_flush(&edits->records[table], table, &txn, changes, err));
	for (enum lookup_kind kind = 0; kind < LOOKUP_KINDS; kind++)
		TRY(lookup_flush(&edits->keys[kind], kind, &state->keys[kind], &txn, changes, err));
	return 0;
}

void catalog_put_source(struct catalog_edits *edits, const struct source *source)
{
	source_encode(record_edit(&edits->records[RECORD_SOURCES], source->id), source);
}

void catalog_index_source(struct catalog_edits *edits, const struct source *source)
{
	lookup_add(&edits->keys[BY_NAME], slice_of(source->name), source->id);
	lookup_add(&edits->keys[BY_IDENTITY], slice_of(source->identity), source->id);
	if (source->tag.len)
		lookup_add(&edits->keys[BY_TAG], buf_slice(&source->tag), source->id);
}

void catalog_put_file(struct catalog_edits *edits, uint32_t id, const struct source_file *file)
{
	source_file_encode(record_edit(&edits->records[RECORD_FILES], id), file);
}

void catalog_put_origin(struct catalog_edits *edits, uint32_t id, const struct origin *origin)
{
	origin_encode(record_edit(&edits->records[RECORD_ORIGINS], id), origin);
}
