/* Stores inputs. One thread reads them into batches; workers build segments and commit in order. */
#pragma once

#include "db/catalog/lookup.h"
#include "db/store.h"
#include "formats/reader.h"
#include "ingest/decode/input.h"

enum { INGEST_MOST_THREADS = 256 };

struct ingest_report;

struct ingest_options {
	unsigned threads;   /* 0 for one a core */
	size_t batch_bytes; /* 0 to fit the threads into the default memory */
	const char *name;
	struct read_options read;
	bool poll; /* a follower does without inotify */
	/* Rebuilds these sources, whose files have come again with other options. */
	int (*read_again)(struct store *store, const struct id_list *sources,
			  const struct ingest_options *options, struct ingest_report *report,
			  struct error *err);
	/* Optional: a follower calls it between rounds, once a minute at most. */
	void (*catch_up)(struct store *store);
};

enum severity {
	SEVERITY_NOTICE,  /* as it should be, but worth knowing */
	SEVERITY_WARNING, /* the text is stored, but some of its meaning was not understood */
	SEVERITY_FAILURE, /* something was not stored */
};

/* Set `say`; the rest starts as zero. Any thread may read the counts while the ingest runs. */
struct ingest_report {
	void (*say)(void *context, enum severity severity, const char *message); /* on any thread */
	void *context;

	struct input_progress progress;
	_Atomic uint64_t lines, bytes; /* committed */
	_Atomic uint64_t files_added, files_known, files_empty, files_skipped, files_read_again;
	_Atomic uint64_t warnings, failures;
};

/*
 * Fails only if the store does, or with -EINTR after stop_request(). Inputs that fail are reported,
 * and the others are stored.
 */
int ingest_run(struct store *store, char *const *paths, size_t count,
	       const struct ingest_options *options, struct ingest_report *report,
	       struct error *err);
/* The same, but goes on as the inputs grow, until stop_request() or the end of all of them. */
int ingest_follow(struct store *store, char *const *paths, size_t count,
		  const struct ingest_options *options, struct ingest_report *report,
		  struct error *err);

struct shard_plan;
struct walk;

/* What an ingest into a new store at `directory` would read, and under which names. */
void ingest_list(const char *directory, char *const *paths, size_t count,
		 const struct ingest_options *options, struct ingest_report *report,
		 struct walk *out);
/* As ingest_run(), for one shard's part of such a list. */
int ingest_plan(struct store *store, struct shard_plan *plan, const struct ingest_options *options,
		struct ingest_report *report, struct error *err);
