/*
 * What is in memory while a store is open. A snapshot is the store as it was after some batch: the
 * descriptor of each segment, the hosts, and the lines that have been removed. Every read starts
 * from one, and sees the same lines however long it takes. db/store.h opens stores and takes
 * snapshots, and db/segment/ reads the segments that they list.
 */
#pragma once

#include "base/cache.h"
#include "base/error.h"
#include "base/intern.h"
#include "db/codec/runs.h"
#include "db/snapshot/segment_group.h"
#include "text/trigrams.h"

struct store;

struct store_options {
	bool write;
	bool create;     /* if need be */
	size_t cache;    /* bytes of decoded data to keep */
	size_t map_step; /* how much address space to map ahead; 0 for the default */
	/* For a member of a union: the union, which has one cache and one list of hosts for all. */
	const struct store *member_of;
};

/* A file's mtime is its batch's time, and this many seconds later once those have passed. */
enum { SETTLING_SECONDS = 2 };

/* Lines that were replaced, withdrawn or forgotten, by the store's number for the first. */
struct dead_range {
	uint64_t first;
	uint32_t count : 31;
	uint32_t forgotten : 1; /* by `forget`, not by an ingest */
	uint32_t batch_time;
};

/* The batch time of lines that a union hides, as it shows another member's copy of them. */
enum { HIDDEN_TIME = 1 };

static inline bool dead_is_hidden(const struct dead_range *dead)
{
	return dead->batch_time == HIDDEN_TIME;
}

static inline uint64_t dead_end(const struct dead_range *dead)
{
	return dead->first + dead->count;
}

/* Those of its lines that lie in the segment, which it overlaps. */
static inline struct range dead_within(const struct dead_range *dead, const struct segment *segment)
{
	return (struct range){ (uint32_t)(MAX(dead->first, segment->id) - segment->id),
			       (uint32_t)MIN(dead_end(dead) - segment->id, segment->lines) };
}

struct dead_lines {
	struct shared shared;
	VEC(struct dead_range) ranges; /* in order, and apart */
	uint64_t lines;
	uint64_t kills; /* the batches that they come from */
};

/* Every host, numbered from 1; number 0 is the empty name and means unknown. */
struct hosts {
	struct shared shared;
	struct interner names;
	struct trigrams sketches; /* one for each HOST_GROUP names */
};

enum { HOST_GROUP = 64 };

/* The names of a group, each with its LF. */
static inline struct slice host_group(const struct hosts *hosts, size_t group)
{
	const struct interner *names = &hosts->names;
	size_t end = MIN((group + 1) * HOST_GROUP, names->ends.len);

	return slice_between(intern_text(names, (uint32_t)(group * HOST_GROUP)).ptr,
			     names->text.at + names->ends.at[end - 1]);
}

/* The kinds of key by which a source can be found: see db/catalog/lookup.h. */
enum lookup_kind { BY_NAME, BY_IDENTITY, BY_TAG, BY_FILE_KEY, LOOKUP_KINDS };

/*
 * The store as it was after some batch. It holds no transaction. Drop it before the store is
 * closed.
 */
struct snapshot {
	struct shared shared;
	struct store *store;
	struct volume *volume;
	uint64_t commit;      /* in the volume */
	uint64_t generation;  /* rises with each snapshot that the process takes */
	int64_t created;      /* in seconds, as all batch times */
	int64_t latest_batch; /* `created` if there is none */
	int64_t reread_time;  /* of the latest rebuild that changed what some line means; or 0 */
	uint64_t lines;       /* with the dead ones */
	uint64_t
		next_serial; /* with the number of live lines, it tells whether they are the same */
	uint32_t source_count, template_count, host_count;
	VEC(const struct segment *) segments; /* in order of arrival */
	const struct segment *last; /* which holds the others; in a union, its members do */
	VEC(const struct segment_group *) groups; /* of the older ones */
	const struct dead_lines *dead;
	const struct hosts *hosts;
	uint64_t keys[LOOKUP_KINDS]; /* how many there are of each kind */
	struct shared *lookups;      /* the tables that find them */
	size_t cost;                 /* of the memory that it may be the last to hold */
};

/* False for a host that lost its name to a compaction, as no line had it any more. */
static inline bool snapshot_has_host(const struct snapshot *snapshot, uint32_t id)
{
	return id < snapshot->host_count && *intern_text(&snapshot->hosts->names, id).ptr;
}

/* The position of the segment that holds the store's line of this number, or of the next one. */
size_t snapshot_find(const struct snapshot *snapshot, uint64_t line);
/* In a plain store: the position after the last group, and that of the first young segment. */
size_t snapshot_first_uncovered(const struct snapshot *snapshot);
size_t snapshot_first_young(const struct snapshot *snapshot);
/* The first position from this one on that is in a group, or else the end. */
size_t snapshot_next_covered(const struct snapshot *snapshot, size_t position);
/*
 * How many segments at the start are the same in both, with the same dead lines. 0 if `old` is
 * the newer.
 */
size_t snapshot_common(const struct snapshot *old, const struct snapshot *new);

/* The range that has the store's line of this number, or NULL if it is live. */
const struct dead_range *snapshot_dead_at(const struct snapshot *snapshot, uint64_t line);
/* The time of the batch that removed the store's line of this number, or 0 if it is live. */
int64_t snapshot_death(const struct snapshot *snapshot, uint64_t line);

static inline bool snapshot_is_dead(const struct snapshot *snapshot, uint64_t segment_id,
				    uint32_t line)
{
	return snapshot->dead->lines && snapshot_death(snapshot, segment_id + line);
}

/* Takes the first run of live lines from some lines of a segment. False if there is none. */
bool snapshot_next_live(const struct snapshot *snapshot, const struct segment *segment,
			struct range *rest, struct range *run);
/* The dead ranges that overlap a segment. */
const struct dead_range *snapshot_dead(const struct snapshot *snapshot,
				       const struct segment *segment, size_t *count);
uint32_t snapshot_live_lines(const struct snapshot *snapshot, const struct segment *segment);

const char *store_path(const struct store *store);
/* The time zone in which the store shows times, as a value of TZ. */
const char *store_zone(const struct store *store);
uint64_t store_disk_bytes(const struct store *store);
/*
 * Marks the store as one in which users read their own jobs (jobs/author.h). Call this before
 * anything is read.
 */
void store_share(struct store *store);
bool store_is_shared(const struct store *store);
/* For anything that is costly to compute. Its keys are those of db/snapshot/cached.h. */
struct cache *store_cache(const struct store *store);

/*
 * Makes these lines dead in the newest snapshot, in memory alone, so that a copy leaves them out.
 * No other thread may use the store.
 */
void store_drop_lines(struct store *store, const struct dead_range *lost, size_t count);
/* The same for a union that is being opened, or one of its members. The ranges have HIDDEN_TIME. */
void snapshot_hide_lines(struct snapshot *snapshot, const struct dead_range *hidden, size_t count);
