/* The only caller of LMDB. Private to db/. */
#pragma once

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
struct key {
	uint64_t high, low;
};

enum env_mode { ENV_READ, ENV_WRITE, ENV_CREATE };

struct env;

int env_open(const char *path, enum env_mode mode, size_t map_step, struct env **out,
	     struct error *err);
void env_close(struct env *env);
DEFINE_AUTO(struct env, env_close);
uint64_t env_disk_bytes(const char *path);
/* Whether another file now has the database's name. */
bool env_is_replaced(const struct env *env);
/* Says that `what` is damaged, and gives -EIO. */
#define env_damaged(env, what, err) \
	error_set(err, EIO, "%s: the store is damaged: %s cannot be read", env_path(env), what)
const char *env_path(const struct env *env);

/* A read transaction. Keep it short, and never open two on one thread. */
struct txn {
	struct env *env;
	struct MDB_txn *mdb;
};

int txn_begin(struct env *env, struct txn *txn, struct error *err);
void txn_end(struct txn *txn);
#define AUTO_TXN AUTO(txn_end) struct txn
uint64_t txn_generation(const struct txn *txn);

/* 1 and a value that lasts as long as the transaction, or 0 if there is none. */
int txn_get(struct txn *txn, enum space space, struct key key, struct slice *value,
	    struct error *err);
/* The same for the first key at or after *key, which it updates. */
int txn_seek(struct txn *txn, enum space space, struct key *key, struct slice *value,
	     struct error *err);

struct change {
	enum space space;
	struct key key;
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
void changes_put(struct changes *changes, enum space space, struct key key, struct slice value);
void changes_delete(struct changes *changes, enum space space, struct key key);
/* Applies all of them or none, durably, and empties the list. */
int env_commit(struct env *env, struct changes *changes, struct error *err);
