#include "db/env.h"

#include <endian.h>
#include <lmdb.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/wire.h"

enum { DEFAULT_MAP_STEP = 64 << 20, CHECKSUM_BYTES = 4, MAX_READERS = 1024 };
enum { PAGES_OF_A_CHANGE = 64 << 10 }; /* in bytes: more than the path to a leaf can take */

static const char *const space_names[SPACE_COUNT] = {
	"meta", "segments", "chunks", "dead", "hosts", "sources", "names", "files", "templates",
};

struct env {
	char *path, *file;
	struct stat identity; /* of the file */
	MDB_env *mdb;
	MDB_dbi spaces[SPACE_COUNT];
	size_t map_step;
	pthread_rwlock_t map_lock; /* transactions share it; moving the map needs it alone */
	int map_failure; /* after a failed resize LMDB would crash, so nothing more runs */
};

const char *env_path(const struct env *env)
{
	return env->path;
}

static bool disk_is_full(const struct env *env)
{
	struct statvfs fs;

	return !statvfs(env->path, &fs) && fs.f_blocks && fs.f_bavail * fs.f_frsize < 256 << 10;
}

static int failed(const struct env *env, int rc, struct error *err)
{
	/* LMDB reports a short write as EIO. */
	if (rc == ENOSPC || (rc == EIO && disk_is_full(env)))
		return error_set(
			err, ENOSPC,
			"%s: no space left on the disk; what was stored is intact, so free "
			"some space and run the command again",
			env->path);
	if (rc == ENOMEM)
		return error_set(err, ENOMEM,
				 "%s: cannot map the store into memory; raise ulimit -v",
				 env->path);
	if (rc > 0 || rc == MDB_READERS_FULL)
		return error_set(err, rc > 0 ? rc : EAGAIN, "%s: %s", env->path, mdb_strerror(rc));
	return error_set(err, EIO, "%s: the store is damaged: %s", env->path, mdb_strerror(rc));
}

static uint64_t used_bytes(struct env *env)
{
	MDB_envinfo info;
	MDB_stat stat;

	mdb_env_info(env->mdb, &info);
	mdb_env_stat(env->mdb, &stat);
	return ((uint64_t)info.me_last_pgno + 1) * stat.ms_psize;
}

static size_t map_size(const struct env *env, uint64_t needed)
{
	return (needed + needed / 8 + env->map_step + 0xffff) & ~(size_t)0xffff;
}

static int grow_map(struct env *env, uint64_t extra)
{
	pthread_rwlock_wrlock(&env->map_lock);
	if (!env->map_failure)
		env->map_failure =
			mdb_env_set_mapsize(env->mdb, map_size(env, used_bytes(env) + extra));

	int rc = env->map_failure;

	pthread_rwlock_unlock(&env->map_lock);
	return rc;
}

/* On success the map lock is held. */
static int begin(struct env *env, unsigned flags, MDB_txn **txn)
{
	for (bool cleaned = false;;) {
		pthread_rwlock_rdlock(&env->map_lock);

		int rc = env->map_failure ? env->map_failure
					  : mdb_txn_begin(env->mdb, NULL, flags, txn);

		if (!rc)
			return 0;
		pthread_rwlock_unlock(&env->map_lock);
		if (rc == MDB_MAP_RESIZED) {
			rc = grow_map(env, 0);
		} else if (rc == MDB_READERS_FULL && !cleaned) {
			rc = mdb_reader_check(env->mdb, NULL);
			cleaned = true;
		}
		if (rc)
			return rc;
	}
}

/* Commits unless `rc` says that something failed. */
static int finish(struct env *env, MDB_txn *txn, int rc)
{
	if (rc)
		mdb_txn_abort(txn);
	else
		rc = mdb_txn_commit(txn);
	pthread_rwlock_unlock(&env->map_lock);
	return rc;
}

static int open_spaces(struct env *env, bool create)
{
	MDB_txn *txn;
	int rc = begin(env, create ? 0 : MDB_RDONLY, &txn);

	if (rc)
		return rc;
	for (int i = 0; i < SPACE_COUNT && !rc; i++)
		rc = mdb_dbi_open(txn, space_names[i], create ? MDB_CREATE : 0, &env->spaces[i]);
	return finish(env, txn, rc);
}

uint64_t env_disk_bytes(const char *path)
{
	AUTO_FREE char *file = xprintf("%s/data.mdb", path);
	struct stat st;

	return stat(file, &st) ? 0 : (uint64_t)st.st_size;
}

bool env_is_replaced(const struct env *env)
{
	struct stat st;

	return !stat(env->file, &st) &&
	       (st.st_ino != env->identity.st_ino || st.st_dev != env->identity.st_dev);
}

static int data_fd(const struct env *env)
{
	int fd = -1;

	mdb_env_get_fd(env->mdb, &fd);
	return fd;
}

static int open_lmdb(struct env *env, enum env_mode mode, struct error *err)
{
	uint64_t size = env_disk_bytes(env->path);

	/* LMDB would take an empty file for a new database, and dies of SIGBUS on a full tmpfs. */
	if (mode != ENV_CREATE && !size)
		return env_damaged(env, "data.mdb", err);
	if (mode == ENV_CREATE && disk_is_full(env))
		return failed(env, ENOSPC, err);

	int rc = mdb_env_create(&env->mdb);

	if (rc)
		return failed(env, rc, err);
	mdb_env_set_maxdbs(env->mdb, SPACE_COUNT);
	mdb_env_set_maxreaders(env->mdb, MAX_READERS);
	mdb_env_set_mapsize(env->mdb, map_size(env, size));
	rc = mdb_env_open(env->mdb, env->path, MDB_NOTLS | (mode == ENV_READ ? MDB_RDONLY : 0),
			  0600);
	if (rc)
		return failed(env, rc, err);

	uint64_t used = used_bytes(env); /* first, as a writer may be extending the file */

	if (fstat(data_fd(env), &env->identity) || (uint64_t)env->identity.st_size < used)
		return error_set(err, EIO, "%s: the store is damaged: data.mdb is cut short",
				 env->path);
	rc = open_spaces(env, mode == ENV_CREATE);
	return rc ? failed(env, rc, err) : 0;
}

int env_open(const char *path, enum env_mode mode, size_t map_step, struct env **out,
	     struct error *err)
{
	AUTO(env_close_p) struct env *env = NEW(struct env);

	env->path = xstrdup(path);
	env->file = xprintf("%s/data.mdb", path);
	env->map_step = map_step ? map_step : DEFAULT_MAP_STEP;
	pthread_rwlock_init(&env->map_lock, NULL);
	TRY(open_lmdb(env, mode, err));
	*out = TAKE(env);
	return 0;
}

void env_close(struct env *env)
{
	if (env->mdb)
		mdb_env_close(env->mdb);
	pthread_rwlock_destroy(&env->map_lock);
	free(env->path);
	free(env->file);
	free(env);
}

int txn_begin(struct env *env, struct txn *txn, struct error *err)
{
	MDB_txn *mdb;
	int rc = begin(env, MDB_RDONLY, &mdb);

	if (rc)
		return failed(env, rc, err);
	*txn = (struct txn){ env, mdb };
	return 0;
}

void txn_end(struct txn *txn)
{
	if (txn->mdb)
		finish(txn->env, TAKE(txn->mdb), ECANCELED);
}

uint64_t txn_generation(const struct txn *txn)
{
	return mdb_txn_id(txn->mdb);
}

static struct key key_to_disk(struct key key)
{
	return (struct key){ htobe64(key.high), htobe64(key.low) };
}

static uint32_t checksum(enum space space, struct key key, struct slice value)
{
	return (uint32_t)slice_hash(value, (key.high * 31 + key.low) * SPACE_COUNT + space);
}

static int found(struct txn *txn, int rc, enum space space, struct key key, MDB_val data,
		 struct slice *value, struct error *err)
{
	if (rc)
		return rc == MDB_NOTFOUND ? 0 : failed(txn->env, rc, err);
	*value = (struct slice){ data.mv_data, data.mv_size };
	if (space == SPACE_CHUNKS)
		return 1;

	struct wire in = { *value };
	uint64_t stored = get_fixed(&in, CHECKSUM_BYTES);

	*value = in.in;
	if (in.bad || stored != checksum(space, key, *value))
		return error_set(err, EIO, "%s: the store is damaged: wrong checksum in `%s`",
				 txn->env->path, space_names[space]);
	return 1;
}

int txn_get(struct txn *txn, enum space space, struct key key, struct slice *value,
	    struct error *err)
{
	struct key disk = key_to_disk(key);
	MDB_val name = { sizeof(disk), &disk };
	MDB_val data = { 0 };
	int rc = mdb_get(txn->mdb, txn->env->spaces[space], &name, &data);

	return found(txn, rc, space, key, data, value, err);
}

int txn_seek(struct txn *txn, enum space space, struct key *key, struct slice *value,
	     struct error *err)
{
	struct key disk = key_to_disk(*key);
	MDB_val name = { sizeof(disk), &disk };
	MDB_val data = { 0 };
	MDB_cursor *cursor;
	int rc = mdb_cursor_open(txn->mdb, txn->env->spaces[space], &cursor);

	if (!rc) {
		rc = mdb_cursor_get(cursor, &name, &data, MDB_SET_RANGE);
		mdb_cursor_close(cursor);
	}
	if (!rc) {
		struct wire in = { { name.mv_data, name.mv_size } };

		key->high = get_fixed(&in, 8);
		key->low = get_fixed(&in, 8);
	}
	return found(txn, rc, space, *key, data, value, err);
}

void changes_release(struct changes *changes)
{
	buf_release(&changes->values);
	vec_release(&changes->list);
}

void changes_put(struct changes *changes, enum space space, struct key key, struct slice value)
{
	struct change change = { space, key, changes->values.len, value.len };

	if (space == SPACE_CHUNKS) {
		change.borrowed = value.ptr;
	} else {
		put_fixed(&changes->values, checksum(space, key, value), CHECKSUM_BYTES);
		buf_add(&changes->values, value);
		change.len += CHECKSUM_BYTES;
	}
	vec_push(&changes->list, change);
}

void changes_delete(struct changes *changes, enum space space, struct key key)
{
	vec_push(&changes->list, (struct change){ space, key, .deletes = true });
}

static int apply_one(struct env *env, MDB_txn *txn, const struct changes *changes,
		     const struct change *c)
{
	struct key disk = key_to_disk(c->key);
	MDB_val name = { sizeof(disk), &disk };

	if (c->deletes) {
		int rc = mdb_del(txn, env->spaces[c->space], &name, NULL);

		return rc == MDB_NOTFOUND ? 0 : rc;
	}

	MDB_val data = { c->len,
			 c->borrowed ? (void *)c->borrowed : changes->values.at + c->offset };
	int rc = mdb_put(txn, env->spaces[c->space], &name,
			 &(MDB_val){ data.mv_size, data.mv_data }, MDB_APPEND);

	return rc == MDB_KEYEXIST ? mdb_put(txn, env->spaces[c->space], &name, &data, 0) : rc;
}

static int apply(struct env *env, const struct changes *changes)
{
	MDB_txn *txn;
	int rc = begin(env, 0, &txn);

	if (rc)
		return rc;
	for (size_t i = 0; i < changes->list.len && !rc; i++)
		rc = apply_one(env, txn, changes, &changes->list.at[i]);
	return finish(env, txn, rc);
}

/*
 * LMDB does not write a page that one commit takes and frees again, which deleting can cause. If
 * that is the last page, the file would look cut short. So such a commit finds the file longer.
 */
static int resize_file(struct env *env, uint64_t extra)
{
	return ftruncate(data_fd(env), (off_t)(used_bytes(env) + extra)) ? errno : 0;
}

int env_commit(struct env *env, struct changes *changes, struct error *err)
{
	uint64_t room = 1 << 16;
	bool deletes = false;

	vec_each(c, &changes->list) {
		room += c->len;
		deletes |= c->deletes;
	}
	mdb_reader_check(env->mdb, NULL); /* a killed reader would pin old pages for good */

	int rc = deletes ? resize_file(env, room + changes->list.len * PAGES_OF_A_CHANGE) : 0;

	while (!rc && (rc = apply(env, changes)) == MDB_MAP_FULL && !(rc = grow_map(env, room)))
		room *= 2;
	if (deletes && !rc)
		rc = resize_file(env, 0);
	changes->list.len = changes->values.len = 0;
	return rc ? failed(env, rc, err) : 0;
}
