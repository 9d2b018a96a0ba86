/*
 * Finds a source by a key such as its name. The store keeps a log for each kind of key, of short
 * hashes and ids, which only grows; a process loads a log into a hash table when it first needs it.
 * What a lookup gives are candidates: the caller reads their records to see whether the key is
 * theirs.
 */
#pragma once

#include <endian.h>

#include "db/snapshot/volume.h"

/* Shared by the snapshots of one volume. */
struct shared *lookups_new(void);

struct id_list {
	VEC(uint32_t) ids;
};

void id_list_release(struct id_list *list);

/* Whether a list that is in rising order has the id. */
static inline bool id_list_has(const struct id_list *list, uint32_t id)
{
	size_t at = partition_point(i, list->ids.len, list->ids.at[i] < id);

	return at < list->ids.len && list->ids.at[at] == id;
}

/* Replaces `out` by the latest `most` candidates, the latest first. */
int lookup_find(const struct snapshot *snapshot, enum lookup_kind kind, struct slice key,
		size_t most, struct id_list *out, struct error *err);

/* Makes a key of a number. It turns the number to little-endian in place, and points to it. */
static inline struct slice number_key(uint64_t *number)
{
	*number = htole64(*number);
	return (struct slice){ (const char *)number, sizeof(*number) };
}

/* Keys to add to one log. Zero is empty. */
struct lookup_edits {
	VEC(struct lookup_entry { uint32_t hash, id; }) added;
};

/* Appends all the entries of one store's log, oldest first. */
int lookup_entries(const struct snapshot *snapshot, enum lookup_kind kind, struct lookup_edits *out,
		   struct error *err);

void lookup_add(struct lookup_edits *edits, struct slice key, uint32_t id);
/* Appends them to the log, which has `*count` entries, and empties them. */
int lookup_flush(struct lookup_edits *edits, enum lookup_kind kind, uint64_t *count,
		 struct txn *txn, struct changes *changes, struct error *err);
