/*
 * The state of the thread that reads the inputs. Private to ingest/.
 *
 * It looks files up in a snapshot, which lacks what is still in the pipeline. So it notes keys of
 * what it has sent there, and when it meets one of them again it drains: it waits until all is
 * committed, and takes a new snapshot.
 */
#pragma once

#include "ingest/pattern_use.h"
#include "ingest/pipeline/pipeline.h"
#include "ingest/walk/neighbours.h"

struct session {
	struct store *store;
	const struct ingest_options *options;
	struct ingest_report *report;
	struct error *err; /* for failures of the store, which end the ingest */
	struct input_visitor visitor;
	struct neighbours neighbours;
	size_t batch_bytes;
	unsigned threads;
	bool follows;
	bool is_shard;     /* so it sees only some of the files */
	bool is_caught_up; /* a follower has stored what there was at its start */
	struct writer *writer;
	struct pipeline *pipeline;
	bool locked, has_told_of_waiting;
	int64_t locked_at_ms;
	int64_t unwanted_at_ms; /* when it last saw that no other writer waits */

	struct snapshot *snapshot;
	struct interner pending;    /* the keys of what that lacks */
	VEC(int64_t) pending_times; /* for each: the time of that file's last line, or TIME_NONE */
	struct interner vain_keys;  /* keys that caused a drain for a file that proved new */
	uint32_t source_count;
	struct target *target; /* the last one, as a source's files come together */
	struct {
		uint32_t source;
		int64_t years_end;
	} last_dated; /* the part of a target that must outlast a drain */

	struct pattern_use pattern_use;
	struct id_list to_read_again; /* sources that have files with new options */
	/* Logs that were replaced, and have not turned up anywhere since. */
	VEC(struct lost_log {
		uint32_t source, index;
		char *path;
	}) lost_logs;
};

enum pending_kind {
	PENDING_SOURCE,
	PENDING_IDENTITY,
	PENDING_NAME,
	PENDING_INODE,
	PENDING_MOVE,
	PENDING_OVERWRITE,
	PENDING_START,  /* a file with these first lines */
	PENDING_SERIES, /* a file that a later dump may overlap */
};

uint64_t pending_key(enum pending_kind kind, struct slice text, uint64_t number);
void session_note(struct session *s, uint64_t key, int64_t last_time);
bool session_is_pending(const struct session *s, uint64_t key);
/* Whether a file with this key is pending that has lines after that time, or none with a time. */
bool session_is_pending_past(const struct session *s, uint64_t key, int64_t time);

/* Fills in the rest of a session that has its first five members. It starts without the lock. */
int session_start(struct session *s);
void session_release(struct session *s);
/* Takes the writers' lock, unless it has it. */
int session_lock(struct session *s);
/* Commits everything, and lets other writers in. */
int session_unlock(struct session *s);
/* Whether the session has had the lock for a while, and another writer waits. */
bool session_should_yield(struct session *s);
/*
 * When all inputs have been looked at: unlocks, tells of lost logs and unused patterns, and applies
 * new options.
 */
int session_conclude(struct session *s);

/* Without the lock, or with everything committed: takes a new snapshot. */
int session_refresh(struct session *s);
int session_drain(struct session *s);

/* The visitor of a plain ingest, whose context is the session. */
struct input_visitor session_visitor(struct session *s);
