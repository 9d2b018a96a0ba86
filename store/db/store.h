/*
 * A store is a directory with one LMDB database, which holds immutable segments of lines and a
 * catalog of where they came from. This opens one and takes snapshots of it; any thread may use
 * either. writer.h adds to a store, and copy_writer.h writes one anew. The folders below are
 * layers: disk/ and lmdb/ keep the files safe, codec/ turns numbers into bytes, snapshot/ is what
 * stays in memory, segment/ reads and build/ writes segments, and catalog/ has the sources.
 * docs/store.md explains the design, and store/FORMAT.md gives the bytes.
 */
#pragma once

#include "db/snapshot/snapshot.h"

#define STORE_DEFAULT_CACHE ((size_t)96 << 20)
#define UPKEEP_CACHE ((size_t)16 << 20) /* for work that goes through a store once */

/* A process opens a store once at a time, and never keeps it across a fork. */
int store_open(const char *path, const struct store_options *options, struct store **out,
	       struct error *err);

struct env;

/* Takes over a database that no directory holds, also if it fails. `path` is for messages. */
int store_open_scratch(const char *path, struct env *env, struct store **out, struct error *err);
/* A random number that a store shares with its seals and other copies, and with no other. */
uint64_t store_lineage(const struct store *store);
/* How many stores a union is made of; 0 for a plain store. */
size_t store_member_count(const struct store *store);
void store_close(struct store *store);
DEFINE_AUTO(struct store, store_close);

/* The newest snapshot, held for the caller. Costs a microsecond when nothing has changed. */
int store_snapshot(struct store *store, struct snapshot **out, struct error *err);

/*
 * Keeps the store at its newest snapshot, whatever writers do later. Call it before other threads
 * use the store.
 */
int store_pin(struct store *store, struct error *err);

/* A sealed store has one snapshot for good, needs no locks, and refuses to open for writing. */
bool store_is_sealed(const struct store *store);
/*
 * Whether the store at `path` opens, and its tokens were made by another version of Unicode than
 * this machine's.
 */
bool store_has_other_unicode(const char *path);
bool path_is_sealed(const char *path);
