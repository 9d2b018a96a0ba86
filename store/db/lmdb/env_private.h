/* What env.c, env_read.c and env_write.c share. An `rc` is 0, an errno or a code of LMDB. */
#pragma once

#include <endian.h>
#include <lmdb.h>
#include <pthread.h>

#include "db/lmdb/env.h"
#include "db/lmdb/fault_guard.h"
#include "db/lmdb/lock_file.h"

enum { CHECKSUM_BYTES = 4 };
enum { COPIES = SPACE_COUNT, DATABASES }; /* every value outside SPACE_CHUNKS is there again */
enum { BAD_LOCK = GUARD_TRIPPED + 1 };

struct env {
	char *path, *file;
	struct stat identity; /* of the file */
	struct lock_file lock;
	MDB_env *mdb;
	MDB_dbi databases[DATABASES]; /* 0 for one that is damaged */
	size_t map_step, mapped_bytes;
	const char *_Atomic map;   /* where it starts; NULL until a value has told */
	pthread_rwlock_t map_lock; /* transactions share it; moving the map needs it alone */
	int map_failure; /* after a failed resize LMDB would crash, so nothing more runs */
	bool is_foreign; /* the file is sealed, and another user's */
	bool audited;    /* for writing */
};

/* A key as LMDB has it. In COPIES it starts with its space. */
struct disk_key {
	char bytes[1 + sizeof(struct db_key)];
};

static inline MDB_val disk_key(struct disk_key *room, enum space space, struct db_key key,
			       bool copy)
{
	struct db_key big = { htobe64(key.high), htobe64(key.low) };

	room->bytes[0] = (char)space;
	memcpy(room->bytes + 1, &big, sizeof(big));
	return (MDB_val){ sizeof(big) + copy, room->bytes + !copy };
}

static inline uint32_t value_checksum(enum space space, struct db_key key, struct slice value)
{
	return (uint32_t)slice_hash(value, (key.high * 31 + key.low) * SPACE_COUNT + space);
}

/* Why a write came out short, as an errno. */
int env_short_write(const struct env *env);
int env_failed(const struct env *env, int rc, struct error *err);
int env_fd(const struct env *env);
/* How much of the file is in use, by the newer of LMDB's two headers; 0 if that is damaged. */
uint64_t env_used_bytes(const struct env *env);
int env_grow_map(struct env *env, uint64_t extra);

/* On success the map lock is held. */
int env_begin(struct env *env, unsigned flags, MDB_txn **txn);
/* Commits unless `rc` says that something failed. */
int env_finish(struct env *env, MDB_txn *txn, int rc);
