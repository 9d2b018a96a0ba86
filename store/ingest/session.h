/* The state of the thread that reads the inputs. Private to ingest/. */
#pragma once

#include "ingest/pipeline/pipeline.h"
#include "ingest/source/text_hash.h"

struct session {
	struct store *store;
	const struct ingest_options *options;
	struct ingest_report *report;
	struct error *err; /* for failures of the store, which end the ingest */
	size_t batch_bytes;
	unsigned threads;
	bool follows;
	bool is_caught_up; /* a follower has stored what there was at its start */
	struct writer *writer;
	struct pipeline *pipeline;
	bool locked, has_told_of_waiting;
	int64_t locked_at_ms;

	/* The snapshot is from the last drain, and these say what it does not know. */
	struct snapshot *snapshot;
	struct interner identities, names;
	uint32_t source_count;
	struct target *target; /* the last one, as a source's files come together */
};

/* Fills in the rest of a session that has its first four members. It starts without the lock. */
int session_start(struct session *s);
void session_release(struct session *s);
/* Takes the writers' lock, unless it has it. */
int session_lock(struct session *s);
/* Commits everything, and lets other writers in. */
int session_unlock(struct session *s);
/* Whether it has had the lock for a while, and another writer waits. */
bool session_should_yield(struct session *s);
/* The visitor of a plain ingest, whose context is the session. */
struct input_visitor session_visitor(struct session *s);

/* Without the lock, or with everything committed: takes a new snapshot. */
int session_refresh(struct session *s);
/* Waits until everything is committed, and takes a new snapshot. */
int session_drain(struct session *s);

/* Makes s->target the input's source, which may be new. */
int target_find(struct session *s, const struct input *in);
/* Reads s->target again from the store, once everything is committed. */
int target_reload(struct session *s);
bool target_exists(struct session *s, const char *identity);

/* Where to go on with a file. */
struct resume {
	struct text_hash hash; /* of reach.bytes bytes */
	struct reach reach;    /* what is stored, without a tail unless `complete` */
	uint32_t index;        /* of the source's file that it continues, or UINT32_MAX */
	bool replaces_tail;
	bool complete; /* the store has all of it */
};

/* What is remembered of a file that is read again and again, so that only its news cost time. */
struct bookmark {
	struct resume resume; /* means nothing while its reach has no bytes */
	struct feed *feed;    /* or NULL */
	struct buf held;      /* the text after what is stored, unless that is very long */
	bool holds;           /* there is such text */
	uint64_t skip;        /* as in struct input */
	uint32_t floor;       /* the source's files before this one are known to be others */
	uint32_t index;       /* the one that it was found to be, or UINT32_MAX */
	bool is_one_way;      /* it can be read only in its head and past its reach */
};

struct bookmark *bookmark_new(void);
void bookmark_free(struct bookmark *mark);
DEFINE_AUTO(struct bookmark, bookmark_free);

/* Stores what the store lacks of an input, and reports its problem, which it also leaves there. */
int file_store(struct session *s, struct input *in, struct bookmark *mark, struct error *problem);
/* Stores an input that is only `mark->held`, unless a copy of the lost file has given more. */
int file_store_held(struct session *s, struct input *in, struct bookmark *mark);
/* After a pause. Gives 1 if another writer has gone on with the file, which must be looked at anew.
 */
int feed_rejoin(struct session *s, const struct input *in, struct feed *feed,
		struct resume *resume);

uint64_t first_line_hash(struct slice head);

/*
 * Compares the input with the files of s->target. Gives 0, or 1 with `problem` set if the input
 * cannot be read. May leave the input anywhere.
 */
int resume_find(struct session *s, struct input *in, struct slice head, const struct bookmark *mark,
		struct resume *out, struct error *problem);

/*
 * Reads the rest of the input into the batches of mark->feed. If the input fails, sets `problem`
 * and gives 0. With `may_yield` it lets other writers in between, and may give feed_rejoin()'s 1.
 */
int feed_pump(struct session *s, struct input *in, struct bookmark *mark, bool may_yield,
	      struct error *problem);
