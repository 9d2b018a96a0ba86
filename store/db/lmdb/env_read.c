/*
 * Reads values. Damage to a page can hide a value or bring back an old one as well as change it,
 * so each is looked up in its own database and among the copies.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/wire.h"
#include "db/lmdb/env_private.h"
#include "db/lmdb/page_audit.h"

enum { LARGEST_VALUE = 1 << 30, MOST_AUDITS = 8 };

int txn_begin(struct env *env, struct txn *txn, struct error *err)
{
	MDB_txn *mdb;
	int rc = env_begin(env, MDB_RDONLY, &mdb);

	if (rc)
		return env_failed(env, rc, err);
	*txn = (struct txn){ env, mdb, mdb_txn_id(mdb) };
	return 0;
}

void txn_end(struct txn *txn)
{
	if (txn->mdb)
		env_finish(txn->env, TAKE(txn->mdb), ECANCELED);
	arena_release(&txn->values);
}

uint64_t txn_generation(const struct txn *txn)
{
	return txn->commit;
}

int txn_check_current(const struct txn *txn, struct error *err)
{
	if (pages_are_current(env_fd(txn->env), txn->commit))
		return 0;
	return env_damaged(txn->env, "the header of data.mdb", err);
}

/* LMDB refuses a transaction that has met a damaged page. This starts it again, on the same commit.
 */
static void revive(struct txn *txn)
{
	if (!txn->mdb)
		return;
	env_finish(txn->env, TAKE(txn->mdb), ECANCELED);

	MDB_txn *mdb;

	if (env_begin(txn->env, MDB_RDONLY, &mdb))
		return;
	if (mdb_txn_id(mdb) == txn->commit)
		txn->mdb = mdb;
	else
		env_finish(txn->env, mdb, ECANCELED);
}

struct db_lookup {
	struct txn *txn;
	enum space space;
	struct db_key key;
	bool seeks, copy;
	MDB_cursor *cursor;
	struct slice value;
	int rc;
};

static int compare_keys(struct db_key a, struct db_key b)
{
	return a.high != b.high ? COMPARE(a.high, b.high) : COMPARE(a.low, b.low);
}

static int seek(struct db_lookup *l, MDB_dbi database, MDB_val name, MDB_val *data)
{
	size_t key_size = name.mv_size;
	struct db_key wanted = l->key;
	int rc = mdb_cursor_open(l->txn->mdb, database, &l->cursor);

	if (rc || (rc = mdb_cursor_get(l->cursor, &name, data, MDB_SET_RANGE)))
		return rc;

	struct wire in = { { name.mv_data, name.mv_size } };

	if (l->copy && get_fixed(&in, 1) != l->space)
		return MDB_NOTFOUND;
	l->key.high = get_fixed(&in, 8);
	l->key.low = get_fixed(&in, 8);
	return name.mv_size != key_size || compare_keys(l->key, wanted) < 0 ? MDB_CORRUPTED : 0;
}

/* Leaves l->value in the map. */
static int locate(struct db_lookup *l)
{
	MDB_dbi database = l->txn->env->databases[l->copy ? COPIES : l->space];
	struct disk_key room;
	MDB_val name = disk_key(&room, l->space, l->key, l->copy);
	MDB_val data = { 0 };

	if (!database || !l->txn->mdb)
		return MDB_CORRUPTED;

	int rc = mdb_get(l->txn->mdb, database, &name, &data);

	if (rc == MDB_NOTFOUND && l->seeks)
		rc = seek(l, database, name, &data);
	l->value = (struct slice){ data.mv_data, data.mv_size };
	return rc;
}

/* Copies the value out of the map, which may lose its file at any time. */
static int fetch(void *context)
{
	struct db_lookup *l = context;
	int rc = locate(l);

	if (rc)
		return rc;

	struct wire in = { l->value };
	uint64_t stored = get_fixed(&in, CHECKSUM_BYTES);

	if (in.bad || in.in.len > LARGEST_VALUE ||
	    stored != value_checksum(l->space, l->key, in.in))
		return MDB_CORRUPTED;
	l->value = arena_copy(&l->txn->values, in.in);
	return 0;
}

static void look_up(struct db_lookup *l, int (*run)(void *context), void *context)
{
	l->rc = guard_run(run, context);
	if (l->cursor)
		mdb_cursor_close(l->cursor);
	if (l->rc && l->rc != MDB_NOTFOUND)
		revive(l->txn);
}

/* The one to believe: a value before none, and none before damage. NULL if neither will do. */
static const struct db_lookup *better(const struct db_lookup *a, const struct db_lookup *b)
{
	if (a->rc && b->rc)
		return a->rc == MDB_NOTFOUND ? a : b->rc == MDB_NOTFOUND ? b : NULL;
	if (a->rc || b->rc)
		return a->rc ? b : a;

	int order = compare_keys(a->key, b->key);

	if (order)
		return order < 0 ? a : b;
	return slice_eq(a->value, b->value) ? a : NULL;
}

static int read_both(struct txn *txn, enum space space, struct db_key *key, bool seeks,
		     struct slice *value, struct error *err)
{
	struct db_lookup own = { txn, space, *key, seeks };
	struct db_lookup copy = { txn, space, *key, seeks, true };

	look_up(&own, fetch, &own);
	look_up(&copy, fetch, &copy);

	const struct db_lookup *best = better(&own, &copy);

	if (!best) {
		AUTO_FREE char *what = xprintf("its `%s` table", env_database_name(space));

		return env_damaged(txn->env, what, err);
	}
	txn->mended += own.rc != copy.rc || (!own.rc && compare_keys(own.key, copy.key));
	if (best->rc)
		return 0;
	*key = best->key;
	*value = best->value;
	return 1;
}

int txn_get(struct txn *txn, enum space space, struct db_key key, struct slice *value,
	    struct error *err)
{
	return read_both(txn, space, &key, false, value, err);
}

int txn_seek(struct txn *txn, enum space space, struct db_key *key, struct slice *value,
	     struct error *err)
{
	return read_both(txn, space, key, true, value, err);
}

struct placing {
	struct db_lookup lookup;
	size_t size;
	bool wants_copy;
	struct buf *copy;
	uint64_t offset;
};

/*
 * LMDB gives pointers into its map. A key lies in a page that starts with its own number, which
 * tells where the map begins. A file from another machine may have larger pages than this one's
 * memory, and then the file must confirm which start is the page's. NULL if none is.
 */
static const char *map_start(const struct env *env, MDB_val key, size_t page_size)
{
	size_t step = MIN((size_t)sysconf(_SC_PAGESIZE), page_size);
	const char *at = key.mv_data;
	struct db_key stored;

	for (size_t within = (uintptr_t)at % step, number; within < page_size; within += step) {
		memcpy(&number, at - within, sizeof(number));

		uint64_t offset = (uint64_t)number * page_size + within;

		if (offset > (uintptr_t)at) /* the number is damaged */
			continue;
		if (step == page_size ||
		    (env_read_at(env, offset, (char *)&stored, sizeof(stored)) &&
		     offset > page_size && !memcmp(&stored, at, sizeof(stored))))
			return at - offset;
	}
	return NULL;
}

/* A value that does not follow its key has pages of its own, and these never move. */
static int place(void *context)
{
	struct placing *p = context;
	struct txn *txn = p->lookup.txn;
	MDB_dbi database = txn->env->databases[SPACE_CHUNKS];
	struct disk_key room;
	MDB_val name = disk_key(&room, SPACE_CHUNKS, p->lookup.key, false);
	MDB_val data;
	MDB_stat stat;
	int rc = database && txn->mdb ? mdb_cursor_open(txn->mdb, database, &p->lookup.cursor)
				      : MDB_CORRUPTED;

	if (rc || (rc = mdb_cursor_get(p->lookup.cursor, &name, &data, MDB_SET_KEY)) ||
	    (rc = mdb_env_stat(txn->env->mdb, &stat)) || data.mv_size < p->size)
		return rc ? rc : MDB_NOTFOUND;

	const char *start = map_start(txn->env, name, stat.ms_psize);

	if (p->wants_copy || data.mv_data == (char *)name.mv_data + name.mv_size)
		buf_add(p->copy, (struct slice){ data.mv_data, p->size });
	else if (start)
		p->offset = (uint64_t)((const char *)data.mv_data - start);
	if (!txn->env->map)
		txn->env->map = start;
	return 0;
}

uint64_t txn_place_chunks(struct txn *txn, struct db_key key, size_t size, bool wants_copy,
			  struct buf *copy)
{
	struct placing p = { { txn, SPACE_CHUNKS, key }, size, wants_copy, copy };

	look_up(&p.lookup, place, &p);
	return p.offset;
}

bool env_read_at(const struct env *env, uint64_t offset, char *out, size_t size)
{
	for (ssize_t n; size; out += n, offset += (size_t)n, size -= (size_t)n) {
		do
			n = pread(env_fd(env), out, size, (off_t)offset);
		while (n < 0 && errno == EINTR);
		if (n <= 0)
			return false;
	}
	return true;
}

struct copying {
	char *to;
	const char *from;
	size_t size;
};

static int copy_out(void *context)
{
	const struct copying *c = context;

	memcpy(c->to, c->from, c->size);
	return 0;
}

/* Gives the map with its lock held, or NULL. The caller may be in a transaction. */
static const char *borrow_map(struct env *env, uint64_t end)
{
	if (pthread_rwlock_tryrdlock(&env->map_lock))
		return NULL;
	if (env->map && end <= env->mapped_bytes)
		return env->map;
	pthread_rwlock_unlock(&env->map_lock);
	return NULL;
}

bool env_copy_at(struct env *env, uint64_t offset, char *out, size_t size)
{
	const char *map = borrow_map(env, offset + size);
	bool copied = map && !guard_run(copy_out, &(struct copying){ out, map + offset, size });

	if (map)
		pthread_rwlock_unlock(&env->map_lock);
	return copied || env_read_at(env, offset, out, size);
}

/* Asking about each page of a large value can take longer than reading what is wanted of it. */
enum { MOST_SAMPLES = 8, PAGES_IN_SAMPLE = 8 };

static bool pages_are_resident(const char *first, size_t count, size_t page)
{
	unsigned char resident[PAGES_IN_SAMPLE];
	unsigned char all = !mincore((void *)first, count * page, resident);

	for (size_t i = 0; all && i < count; i++)
		all &= resident[i];
	return all;
}

bool env_is_resident(struct env *env, uint64_t offset, size_t size)
{
	/* To those who may not write to a file, mincore() says that all of it is. */
	if (env->is_foreign)
		return false;

	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	size_t pages = (offset % page + size + page - 1) / page;
	size_t stride = MAX(pages / MOST_SAMPLES, PAGES_IN_SAMPLE);
	const char *map = borrow_map(env, offset + size);
	bool all = map;

	for (size_t i = 0; all && i < pages; i += stride)
		all = pages_are_resident(map + offset - offset % page + i * page,
					 MIN(pages - i, PAGES_IN_SAMPLE), page);
	if (map)
		pthread_rwlock_unlock(&env->map_lock);
	return all;
}

void env_map_now(struct env *env, uint64_t offset, size_t size)
{
	enum { POPULATE_READ = 22 }; /* since Linux 5.14; older headers lack its name */
	size_t before = offset % (size_t)sysconf(_SC_PAGESIZE);
	const char *map = borrow_map(env, offset + size);

	if (!map)
		return;
	madvise((void *)(map + offset - before), before + size, POPULATE_READ);
	pthread_rwlock_unlock(&env->map_lock);
}

bool env_is_cached(const struct env *env, uint64_t offset)
{
	char byte;

	return preadv2(env_fd(env), &(struct iovec){ &byte, 1 }, 1, (off_t)offset, RWF_NOWAIT) >=
		       0 ||
	       errno != EAGAIN;
}

void env_prefetch(const struct env *env, uint64_t offset, size_t size)
{
	posix_fadvise(env_fd(env), (off_t)offset, (off_t)size, POSIX_FADV_WILLNEED);
}

int env_audit(struct env *env, bool thorough, struct error *err)
{
	bool sound = false;
	uint64_t page = 0;

	for (unsigned i = 0; i < DATABASES; i++)
		if (!env->databases[i])
			return error_set(err, EIO, "data.mdb: its `%s` table is missing",
					 env_database_name(i));
	/* A quick writer may overwrite the header before the audit has read it. */
	for (int i = 0; i < MOST_AUDITS && !sound; i++) {
		AUTO_TXN txn = { 0 };

		TRY(txn_begin(env, &txn, err));
		sound = pages_audit(env_fd(env), txn.commit, thorough, &page);
	}
	if (sound)
		return 0;
	return error_set(err, EIO, "data.mdb: page %llu, or one that it points to, is damaged",
			 (unsigned long long)page);
}
