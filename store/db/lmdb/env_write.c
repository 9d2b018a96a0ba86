/* Collects changes and commits them. */
#include <unistd.h>

#include "base/wire.h"
#include "db/lmdb/env_private.h"
#include "db/lmdb/page_audit.h"

enum { PAGES_OF_A_CHANGE = 64 << 10 }; /* in bytes: more than the paths to two leaves can take */

void changes_release(struct changes *changes)
{
	buf_release(&changes->values);
	vec_release(&changes->list);
}

void changes_put(struct changes *changes, enum space space, struct db_key key, struct slice value)
{
	struct change change = { space, key, changes->values.len, value.len };

	if (space == SPACE_CHUNKS) {
		change.borrowed = value.ptr;
	} else {
		put_fixed(&changes->values, value_checksum(space, key, value), CHECKSUM_BYTES);
		buf_add(&changes->values, value);
		change.len += CHECKSUM_BYTES;
	}
	vec_push(&changes->list, change);
}

void changes_delete(struct changes *changes, enum space space, struct db_key key)
{
	vec_push(&changes->list, (struct change){ space, key, .deletes = true });
}

struct applying {
	struct env *env;
	const struct changes *changes;
	MDB_txn *txn;
};

static int apply_one(const struct applying *a, const struct change *c, bool copy)
{
	MDB_dbi database = a->env->databases[copy ? COPIES : c->space];
	struct disk_key room;
	MDB_val name = disk_key(&room, c->space, c->key, copy);

	if (c->deletes) {
		int rc = mdb_del(a->txn, database, &name, NULL);

		return rc == MDB_NOTFOUND ? 0 : rc;
	}

	MDB_val data = { c->len,
			 c->borrowed ? (void *)c->borrowed : a->changes->values.at + c->offset };
	int rc = mdb_put(a->txn, database, &name, &(MDB_val){ data.mv_size, data.mv_data },
			 MDB_APPEND);

	return rc == MDB_KEYEXIST ? mdb_put(a->txn, database, &name, &data, 0) : rc;
}

static int put_stamp(MDB_txn *txn)
{
	struct commit_stamp stamp = { mdb_txn_id(txn), ~(uint64_t)mdb_txn_id(txn) };
	MDB_dbi top;
	int rc = mdb_dbi_open(txn, NULL, 0, &top);

	return rc ? rc
		  : mdb_put(txn, top, &(MDB_val){ strlen(STAMP_KEY), STAMP_KEY },
			    &(MDB_val){ sizeof(stamp), &stamp }, 0);
}

/* Writes segments' chunks last, so that a file that loses its end more likely keeps the rest. */
static int apply_all(void *context)
{
	const struct applying *a = context;
	int rc = put_stamp(a->txn);

	vec_each(c, &a->changes->list)
		for (int copy = 0; copy < 2 && !rc && c->space != SPACE_CHUNKS; copy++)
			rc = apply_one(a, c, copy);
	vec_each(c, &a->changes->list)
		if (!rc && c->space == SPACE_CHUNKS)
			rc = apply_one(a, c, false);
	return rc;
}

static int apply(struct env *env, const struct changes *changes)
{
	struct applying a = { env, changes };
	int rc = env_begin(env, 0, &a.txn);

	return rc ? rc : env_finish(env, a.txn, guard_run(apply_all, &a));
}

/*
 * LMDB does not write a page that one commit takes and frees again, which deleting can cause. If
 * that is the last page, the file would look cut short. So such a commit finds the file longer.
 */
static int resize_file(struct env *env, uint64_t extra)
{
	uint64_t used = env_used_bytes(env);

	if (!used)
		return MDB_CORRUPTED;
	return ftruncate(env_fd(env), (off_t)(used + extra)) ? errno : 0;
}

/* LMDB would copy a damaged page blindly, or take one that is in use for a free one. */
static int check_writable(struct env *env, struct error *err)
{
	struct error fault;

	if (env_is_replaced(env))
		return error_set(
			err, ESTALE,
			"%s: lock.mdb or data.mdb was removed or replaced while in use; run "
			"the command again",
			env->path);

	int status = env_is_cut_short(env) ? -EIO : 0;

	if (!status && !env->audited)
		status = env_audit(env, false, &fault);
	env->audited = !status;
	if (status == -EIO)
		return error_set(
			err, EIO,
			"%s: the store is damaged where writing could harm it further; "
			"`tallyfs check` says what is lost, and with --repair saves the rest",
			env->path);
	if (status)
		*err = fault;
	return status;
}

int env_take_over(struct env *env, struct error *err)
{
	MDB_txn *txn;
	int rc = env_begin(env, 0, &txn);

	if (rc)
		return env_failed(env, rc, err);
	env_finish(env, txn, ECANCELED);
	return 0;
}

int env_commit(struct env *env, struct changes *changes, struct error *err)
{
	uint64_t room = 1 << 16;
	bool deletes = false;

	vec_each(c, &changes->list) {
		room += c->space == SPACE_CHUNKS ? c->len : 2 * c->len;
		deletes |= c->deletes;
	}
	TRY(check_writable(env, err));

	int rc = deletes ? resize_file(env, room + changes->list.len * PAGES_OF_A_CHANGE) : 0;

	while (!rc && (rc = apply(env, changes)) == MDB_MAP_FULL && !(rc = env_grow_map(env, room)))
		room *= 2;
	if (rc == EIO) /* which is all that LMDB says of a short write */
		rc = env_short_write(env);
	/* After a failure this gives back what was written in vain. */
	if ((deletes || rc) && !env_is_cut_short(env))
		resize_file(env, 0);
	changes->list.len = changes->values.len = 0;
	return rc ? env_failed(env, rc, err) : 0;
}

int env_sync(struct env *env, struct error *err)
{
	return fsync(env_fd(env)) ? env_failed(env, errno, err) : 0;
}
