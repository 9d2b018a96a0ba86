/* What the files of a rebuild share. */
#pragma once

#include "ingest/pipeline/pipeline.h"
#include "upkeep/rebuild/inventory.h"
#include "upkeep/rebuild/rebuild.h"

struct rebuilder {
	const struct snapshot *snapshot;
	const struct rebuild_order *order;
	struct rebuild_report *report;
	struct inventory inventory;
	struct writer *writer;
	struct pipeline *pipeline;
	struct scan text_scan;     /* for the cursors over files */
	struct batch *trial;       /* for feed_try(); NULL until it is needed */
	struct read_options given; /* by the user, for the file that is being chosen */
	int64_t now;               /* the time of rereading for the lines that change */
	/* Some line is no longer where or what it was, so any view may come out differently. */
	_Atomic bool moves_all_mtimes;
};

/* rebuild.c */
bool source_is_chosen(const struct rebuilder *r, uint32_t source);
/* The file's origin, with the options that it is to have. Gives 1 if they are new. */
int origin_for_copy(const struct rebuilder *r, const struct source *source, uint32_t index,
		    struct origin *out, struct error *err);

/* choose.c: makes the feed of a file that has live lines, with readers unless it is to be kept. */
int choose_feed(struct rebuilder *r, uint32_t id, uint32_t index, struct error *err);
struct file_cursor cursor_at_start(struct rebuilder *r, const struct feed *feed);

/*
 * agreement.c: 1 if the feed's readers give the times and hosts that are stored. The feed cannot be
 * used again afterwards.
 */
int reading_agrees(struct rebuilder *r, struct feed *twin, struct error *err);

/* replay.c */
int replay_segment(struct rebuilder *r, struct scan *scan, struct error *err);

/* load.c: lines that the worker reads from the store itself. */
struct deferred_lines {
	const struct segment *whole; /* if the batch is this segment, to be copied as it is */
	VEC(struct deferred_run {
		const struct segment *segment;
		struct range lines; /* all live */
		uint32_t at;        /* in the batch */
		bool keeps_facts;
		bool has_no_origin;
	}) runs;
};

void deferred_free(struct deferred_lines *deferred);
int load_deferred(void *rebuilder, struct batch *batch, struct chunk_writer *whole,
		  struct error *err);
void stamp_lines(void *rebuilder, const struct batch *batch, const struct builder *builder,
		 struct chunk_writer *segment);
/* `places` has, for each line of the scan's segment, 1 + its place in the batch, or 0. */
int date_samples(struct scan *scan, const uint32_t *places, struct batch *batch, struct error *err);
