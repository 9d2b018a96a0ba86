/*
 * Tables of small records that are numbered from 0. Neighbouring records are much alike, so they
 * are compressed together, a page of them in each value of the database.
 */
#pragma once

#include "base/wire.h"
#include "db/snapshot/volume.h"

enum record_table { RECORD_SOURCES, RECORD_FILES, RECORD_ORIGINS, RECORD_TABLES };

/* A record's bytes, which last until it is released. Zero is none. */
struct record {
	const struct record_page *page;
	struct wire in;
};

void record_release(struct record *record);
/* `snapshot` is of one store. A record that was never written is empty. */
int record_get(const struct snapshot *snapshot, enum record_table table, uint32_t id,
	       struct record *out, struct error *err);
/* 0, or -EIO if decoding has made `record->in` bad. */
int record_check(const struct snapshot *snapshot, enum record_table table,
		 const struct record *record, struct error *err);

/* New versions of some records of one table. Zero is empty. */
struct record_edits {
	struct buf bytes;
	VEC(struct record_edit {
		uint32_t id;
		size_t start, end;
	}) list;
};

void record_edits_release(struct record_edits *edits);
/* Starts a new version of a record. Append it to the buffer before the next call. */
struct buf *record_edit(struct record_edits *edits, uint32_t id);
/* Puts each page that they touch, and empties them. */
int record_edits_flush(struct record_edits *edits, enum record_table table, struct txn *txn,
		       struct changes *changes, struct error *err);
