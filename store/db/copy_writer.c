#include "db/copy_writer.h"

#include "base/cancel.h"
#include "db/catalog/name_list.h"
#include "db/catalog/templates.h"
#include "db/writer_private.h"
#include "text/templates/miner.h"

enum { COMMIT_BYTES = 8 << 20 };

int copy_open(const struct snapshot *model, const char *directory, enum env_mode mode,
	      struct writer **out, struct error *err)
{
	AUTO(writer_close_p) struct writer *w = writer_new();
	AUTO_TXN txn = { 0 };

	w->model = model;
	writer_take_hosts(w, model);
	TRY(txn_begin(snapshot_ledger(model), &txn, err));
	TRY(state_get(&txn, &w->state, err));
	txn_end(&txn);
	w->state.lines = w->state.kills = 0;
	memset(w->state.keys, 0, sizeof(w->state.keys));
	TRY(env_open(directory, mode, 0, &w->env, err));
	*out = TAKE(w);
	return 0;
}

void copy_index_source(struct writer *w, const struct source *source)
{
	catalog_index_source(&w->catalog, source);
}

int copy_commit_if_due(struct writer *w, struct error *err)
{
	TRY(cancel_check(err));
	return catalog_edits_size(&w->catalog) + w->changes.values.len < COMMIT_BYTES
		       ? 0
		       : writer_commit(w, err);
}

static void mark_used(struct buf *used, uint32_t id)
{
	while (used->len <= id)
		buf_addc(used, false);
	used->at[id] = true;
}

static bool is_used(const struct buf *used, uint32_t id)
{
	return id < used->len && used->at[id];
}

/* The segment was built or checked just now, so its chunks can be read. */
void copy_note_segment(struct writer *w, const struct chunk_writer *out)
{
	struct segment segment = segment_descriptor(&out->segment);
	AUTO_BUF chunk = { 0 };
	struct error ignored;

	segment.copy = out->value;
	chunk_read(w->model->store, &segment, SECTION_HOSTS, 0, &chunk, &ignored);

	struct wire in = { buf_slice(&chunk) };

	for (struct range run = { 0 }; get_run(&in, &run, HOST_LIMIT + 1);)
		for (uint32_t id = run.start; id < run.end; id++)
			mark_used(&w->hosts_used, id);
	chunk_read(w->model->store, &segment, SECTION_TEMPLATES, 0, &chunk, &ignored);
	for (in = (struct wire){ buf_slice(&chunk) }; in.in.len; get_uint(&in))
		mark_used(&w->templates_used, (uint32_t)get_uint(&in));

	AUTO_SCAN scan = { w->model, &segment };

	if (index_suits_copy(w->model))
		index_keeper_add(&w->index, &scan, &out->hashes, w->env);
}

/* `names` are numbered from `first`. Host 0 is not stored. Gives how many there are. */
static uint64_t put_names(struct writer *w, enum space space, const struct interner *names,
			  uint32_t count, uint32_t first, const struct buf *used)
{
	AUTO(intern_release) struct interner kept = { 0 };
	AUTO_BUF blank = { 0 };
	uint64_t stored = !first;

	for (uint32_t i = 0; i < count; i++, blank.len = 0) {
		buf_addc(&blank, '\0');
		buf_add_decimal(&blank, first + i);
		intern(&kept, is_used(used, first + i) ? intern_text(names, i) : buf_slice(&blank));
	}
	name_list_put(&w->changes, space, &kept, &stored);
	return stored;
}

static int put_templates(struct writer *w, struct error *err)
{
	AUTO_DROP const struct templates *old = NULL;

	TRY(templates_get(w->model, &old, err));

	const struct interner *texts = w->miner ? miner_templates(w->miner) : &old->texts;

	w->state.templates = put_names(w, SPACE_TEMPLATES, texts,
				       w->miner ? intern_count(texts) : w->model->template_count, 1,
				       &w->templates_used);
	return 0;
}

static int put_learned(struct writer *w, struct error *err)
{
	AUTO_LEARNED learned = { 0 };
	int found = learned_get(w->model, LEARNED_PARTS, &learned, err);

	if (found > 0)
		learned_put(&w->changes, &learned, learned.batch_time);
	return found;
}

int copy_finish(struct writer *w, const struct copy_ending *ending, struct error *err)
{
	const struct volume *old = w->model->volume;

	TRY(writer_commit(w, err));
	TRY(index_keeper_finish(&w->index, w->env, err));
	w->state.hosts =
		put_names(w, SPACE_HOSTS, &w->hosts, intern_count(&w->hosts), 0, &w->hosts_used);
	TRY(put_templates(w, err));
	TRY(put_learned(w, err));
	creation_put(&w->changes, old->created, old->lineage, old->zone,
		     ending->is_derived_anew ? NULL : old->derived_by,
		     ending->is_derived_anew ? NULL : old->unicode);
	removals_put(&w->changes, ending->erased);
	vec_each(removal, &ending->erased->list)
		w->state.latest_batch = MAX(w->state.latest_batch, removal->batch_time);
	w->state.reread_time = MAX(w->state.reread_time, ending->reread_time);
	w->state.latest_batch = MAX(w->state.latest_batch, ending->reread_time);
	state_put(&w->changes, &w->state);
	TRY(env_commit(w->env, &w->changes, err));
	return env_sync(w->env, err);
}
