#include "db/catalog/lookup.h"

#include "base/wire.h"

/* So that a value nearly fills one of LMDB's pages. */
enum { ENTRIES_IN_A_VALUE = 768, HASH_BYTES = 4 };

/* Entries whose hashes end alike are chained, the latest first. Links count from 1. */
struct lookup_table {
	struct lookup_edits log;
	VEC(uint32_t) earlier; /* for each entry */
	uint32_t *latest;      /* for each slot */
	size_t slots;
};

struct lookups {
	struct shared shared;
	pthread_mutex_t lock;
	struct lookup_table tables[LOOKUP_KINDS];
};

static void lookups_free(void *object)
{
	struct lookups *all = object;

	for (enum lookup_kind kind = 0; kind < LOOKUP_KINDS; kind++) {
		vec_release(&all->tables[kind].log.added);
		vec_release(&all->tables[kind].earlier);
		free(all->tables[kind].latest);
	}
	pthread_mutex_destroy(&all->lock);
	free(all);
}

struct shared *lookups_new(void)
{
	struct lookups *all = NEW(struct lookups);

	shared_init(&all->shared, lookups_free);
	pthread_mutex_init(&all->lock, NULL);
	return &all->shared;
}

void id_list_release(struct id_list *list)
{
	vec_release(&list->ids);
}

static uint32_t hash_of(struct slice key)
{
	return (uint32_t)slice_hash(key, 0);
}

void lookup_add(struct lookup_edits *edits, struct slice key, uint32_t id)
{
	vec_push(&edits->added, (struct lookup_entry){ hash_of(key), id });
}

/* Appends the entries of a log from `first` to before `end`, with their ids shifted. */
static int read_log(struct txn *txn, enum lookup_kind kind, uint64_t first, uint64_t end,
		    uint32_t shift, struct lookup_edits *out, struct error *err)
{
	for (uint64_t at = first - first % ENTRIES_IN_A_VALUE; at < end && first < end;) {
		struct lookup_entry entry = { .id = shift };
		struct wire in = { 0 };

		TRY(txn_get(txn, SPACE_NAMES, (struct db_key){ kind, at / ENTRIES_IN_A_VALUE },
			    &in.in, err));
		do {
			entry.hash = (uint32_t)get_fixed(&in, HASH_BYTES);
			entry.id += (uint32_t)get_int(&in);
			if (at++ >= first)
				vec_push(&out->added, entry);
		} while (at < end && at % ENTRIES_IN_A_VALUE);
		if (in.bad)
			return env_damaged(txn->env, "the index of names", err);
		arena_release(&txn->values);
	}
	return 0;
}

int lookup_flush(struct lookup_edits *edits, enum lookup_kind kind, uint64_t *count,
		 struct txn *txn, struct changes *changes, struct error *err)
{
	AUTO_FREE struct lookup_edits tail = { 0 };
	uint64_t first = *count - *count % ENTRIES_IN_A_VALUE;

	if (!edits->added.len)
		return 0;
	TRY(read_log(txn, kind, first, *count, 0, &tail, err));
	vec_each(entry, &edits->added)
		vec_push(&tail.added, *entry);
	for (size_t start = 0; start < tail.added.len; start += ENTRIES_IN_A_VALUE) {
		AUTO_BUF value = { 0 };
		uint32_t id = 0;

		for (size_t i = start; i < MIN(start + ENTRIES_IN_A_VALUE, tail.added.len); i++) {
			put_fixed(&value, tail.added.at[i].hash, HASH_BYTES);
			put_int(&value, (int64_t)tail.added.at[i].id - id);
			id = tail.added.at[i].id;
		}
		changes_put(changes, SPACE_NAMES,
			    (struct db_key){ kind, (first + start) / ENTRIES_IN_A_VALUE },
			    buf_slice(&value));
	}
	*count += edits->added.len;
	edits->added.len = 0;
	return 0;
}

static void chain_new_entries(struct lookup_table *t)
{
	if (t->log.added.len >= t->slots) {
		for (t->slots = 64; t->slots <= t->log.added.len;)
			t->slots *= 2;
		free(t->latest);
		t->latest = xcalloc(t->slots, sizeof(*t->latest));
		t->earlier.len = 0;
	}
	while (t->earlier.len < t->log.added.len) {
		uint32_t *latest =
			&t->latest[t->log.added.at[t->earlier.len].hash & (t->slots - 1)];

		vec_push(&t->earlier, *latest);
		*latest = (uint32_t)t->earlier.len;
	}
}

static int load_log(const struct snapshot *snapshot, enum lookup_kind kind, uint64_t first,
		    uint32_t shift, struct lookup_edits *out, struct error *err)
{
	AUTO_TXN txn = { 0 };

	TRY(txn_begin(snapshot_ledger(snapshot), &txn, err));
	return read_log(&txn, kind, first, snapshot->keys[kind], shift, out, err);
}

int lookup_entries(const struct snapshot *snapshot, enum lookup_kind kind, struct lookup_edits *out,
		   struct error *err)
{
	return load_log(snapshot, kind, 0, 0, out, err);
}

static int catch_up(const struct snapshot *snapshot, enum lookup_kind kind, struct lookup_table *t,
		    struct error *err)
{
	const struct store_union *several = snapshot->store->several;
	size_t had = t->log.added.len;
	int status = 0;

	if (had < snapshot->keys[kind] && !several)
		status = load_log(snapshot, kind, had, 0, &t->log, err);
	else if (had < snapshot->keys[kind])
		for (size_t i = 0; i < several->members.len && status >= 0; i++)
			status = load_log(several->members.at[i].snapshot, kind, 0,
					  several->members.at[i].first_source, &t->log, err);
	if (status < 0)
		t->log.added.len = had;
	chain_new_entries(t);
	return status;
}

int lookup_find(const struct snapshot *snapshot, enum lookup_kind kind, struct slice key,
		size_t most, struct id_list *out, struct error *err)
{
	struct lookups *all = (struct lookups *)snapshot->lookups;
	struct lookup_table *t = &all->tables[kind];
	uint32_t hash = hash_of(key);

	out->ids.len = 0;
	pthread_mutex_lock(&all->lock);

	int status = catch_up(snapshot, kind, t, err);

	for (uint32_t link = t->latest[hash & (t->slots - 1)]; link && out->ids.len < most;
	     link = t->earlier.at[link - 1])
		if (t->log.added.at[link - 1].hash == hash && link <= snapshot->keys[kind])
			vec_push(&out->ids, t->log.added.at[link - 1].id);
	pthread_mutex_unlock(&all->lock);
	return status;
}
