/* What writer.c and copy_writer.c share. */
#pragma once

#include "db/catalog/catalog.h"
#include "db/index/index_keeper.h"
#include "db/writer.h"

struct writer {
	struct store *store; /* NULL for a copy */
	struct env *env;     /* of `volume`, or the copy's own */
	struct volume *volume;
	int lock;           /* -1 during a pause, and for a copy */
	uint64_t paused_at; /* the generation of the snapshot then */
	struct state state;
	struct dead_lines kill;
	struct interner hosts; /* those past state.hosts are not committed yet */
	struct miner *miner;   /* likewise; NULL until it is needed */
	pthread_rwlock_t hosts_lock;
	pthread_mutex_t miner_lock;
	struct catalog_edits catalog;
	struct changes changes;
	struct index_keeper index;
	size_t from_young; /* at least the number of segments from the first young one on */
	bool stamped, forgetting;

	/* For a copy: the store that it is made from, and a byte for each name that has lines. */
	const struct snapshot *model;
	struct buf hosts_used, templates_used;
};

struct writer *writer_new(void);
/* Gives the writer the snapshot's hosts, by the same numbers. */
void writer_take_hosts(struct writer *w, const struct snapshot *snapshot);
/* In copy_writer.c: notes the hosts, templates and hashes of a segment that is put into a copy. */
void copy_note_segment(struct writer *w, const struct chunk_writer *out);
