/*
 * store/db/lmdb is the only code that calls LMDB, and this header is all that others see of it: a
 * few spaces of values, whose keys are two numbers. A writer collects its changes in a list, and
 * env_commit() applies them in one transaction. A reader gets a copy of a value within a short
 * transaction. Segments are too large for that, so it asks once where one lies in the file and
 * reads that place directly.
 *
 * LMDB trusts its files, and this folder does not. Every value but a segment's is stored twice with
 * a checksum, fault_guard.h turns a crash in a damaged map into an error, page_audit.h checks
 * LMDB's own pages before a write, and lock_file.h watches lock.mdb.
 */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/error.h"

enum space {
	SPACE_META,
	SPACE_SEGMENTS,
	SPACE_CHUNKS, /* the one whose values carry their own checksums */
	SPACE_DEAD,
	SPACE_HOSTS,
	SPACE_SOURCES,
	SPACE_NAMES,
	SPACE_FILES,
	SPACE_TEMPLATES,
	SPACE_COUNT
};

/* Two big-endian numbers. */
struct db_key {
	uint64_t high, low;
};

enum env_mode {
	ENV_READ,
	ENV_WRITE,
	ENV_CREATE,
	/* These use no lock file. */
	ENV_SEALED,
	ENV_SEAL,    /* creates, and nothing is durable before env_sync() */
	ENV_SCRATCH, /* the same, but its file has no name and goes when it is closed */
};

struct env;

int env_open(const char *path, enum env_mode mode, size_t map_step, struct env **out,
	     struct error *err);
void env_close(struct env *env);
DEFINE_AUTO(struct env, env_close);
uint64_t env_disk_bytes(const char *path);
/* Whether another file now has the database's name, or that of its lock file. */
bool env_is_replaced(const struct env *env);
bool env_is_cut_short(const struct env *env);
/* -EIO if LMDB's own pages are damaged. See pages_audit(). */
int env_audit(struct env *env, bool thorough, struct error *err);
const char *env_database_name(unsigned database);
void env_report(const struct env *env, const char *what, struct error *err);
/* Says that `what` is damaged, and gives -EIO. */
#define env_damaged(env, what, err) (env_report(env, what, err), -EIO)
/* Says that a newer tallyfs is needed, and gives -ENOTSUP. */
int env_too_new(const struct env *env, struct error *err);
const char *env_path(const struct env *env);

/* A read transaction. Keep it short, and never open two on one thread. */
struct txn {
	struct env *env;
	struct MDB_txn *mdb;
	uint64_t commit;
	struct arena values;
	uint64_t mended; /* reads for which only one of a value's two copies was sound */
};

int txn_begin(struct env *env, struct txn *txn, struct error *err);
void txn_end(struct txn *txn);
#define AUTO_TXN AUTO(txn_end) struct txn
uint64_t txn_generation(const struct txn *txn);
/* Fails if damage has made an older commit look like the newest. */
int txn_check_current(const struct txn *txn, struct error *err);

/* 1 and a value that lasts as long as the transaction, or 0 if there is none. Not for chunks. */
int txn_get(struct txn *txn, enum space space, struct db_key key, struct slice *value,
	    struct error *err);
/* The same for the first key at or after *key, which it updates. */
int txn_seek(struct txn *txn, enum space space, struct db_key *key, struct slice *value,
	     struct error *err);

/*
 * Finds a value of SPACE_CHUNKS, which has at least this size. Gives its offset in the file, where
 * it stays until it is replaced. If it may move, or `wants_copy`, gives 0 and appends it to `copy`.
 * After damage it gives 0 and appends nothing.
 */
uint64_t txn_place_chunks(struct txn *txn, struct db_key key, size_t size, bool wants_copy,
			  struct buf *copy);
/* The following take offsets from txn_place_chunks(), and need no transaction. */
bool env_read_at(const struct env *env, uint64_t offset, char *out, size_t size);
/* As env_read_at(), but through the map, which is quicker for many pieces that are in memory. */
bool env_copy_at(struct env *env, uint64_t offset, char *out, size_t size);
/* Whether the bytes are in memory, going by a sample of their pages. */
bool env_is_resident(struct env *env, uint64_t offset, size_t size);
/*
 * Enters the pages that are in memory into the page tables, which saves a fault at each first use.
 */
void env_map_now(struct env *env, uint64_t offset, size_t size);
bool env_is_cached(const struct env *env, uint64_t offset);
void env_prefetch(const struct env *env, uint64_t offset, size_t size);

struct change {
	enum space space;
	struct db_key key;
	size_t offset, len;
	const char *borrowed;
	bool deletes;
};

/* Writes that commit together. Zero is empty. */
struct changes {
	struct buf values;
	VEC(struct change) list;
};

void changes_release(struct changes *changes);
/* Copies the value, except in SPACE_CHUNKS, where it must last until the commit. */
void changes_put(struct changes *changes, enum space space, struct db_key key, struct slice value);
void changes_delete(struct changes *changes, enum space space, struct db_key key);
/*
 * For a writer, before it reads anything. One that was killed inside a commit may have left
 * lock.mdb a commit behind the data, and LMDB mends that only when the next one begins.
 */
int env_take_over(struct env *env, struct error *err);
/* Applies all of them or none, durably, and empties the list. */
int env_commit(struct env *env, struct changes *changes, struct error *err);
int env_sync(struct env *env, struct error *err);
