/*
 * Puts the parts of samples into the sorter from which derived_parts.h reads them.
 *
 * A monitor gives the same kind of part again and again, with only another time and other values.
 * Such a part can be made a track, and later samples are added to that. As long as they come in
 * their lane's order, they gather in a stretch, which goes through the sorter as one pair. One that
 * comes late goes alone. So no two stretches of a lane overlap.
 */
#pragma once

#include "base/intern.h"
#include "base/sorter.h"
#include "metrics/derived_pairs.h"

/* It borrows all. */
struct part_draft {
	struct slice lane; /* the texts of its key, down to DEPTH_LANE */
	struct sample_order order;
	struct part_head head;
	const struct input_reading *readings;
};

/* Set `sorter`; the rest starts as zero. */
struct part_writer {
	struct sorter *sorter;
	struct interner lane_keys; /* of the lanes that have had a track */
	VEC(struct part_lane) lanes;
	VEC(struct part_track) tracks;
	VEC(struct input_reading) readings; /* of the tracks' first samples */
	size_t waiting_bytes;               /* in stretches */
	struct buf key, value;
};

void part_writer_release(struct part_writer *w);
int part_writer_add(struct part_writer *w, const struct part_draft *part, struct error *err);

/* Adds one to `tracks`. False if there are too many lanes to follow. */
bool part_writer_add_track(struct part_writer *w, const struct part_draft *part);
/* Adds a part like the track's first. */
int part_writer_extend(struct part_writer *w, size_t track, const struct later_sample *sample,
		       struct error *err);
/* Hands all stretches to the sorter, and forgets the tracks. */
int part_writer_end_tracks(struct part_writer *w, struct error *err);
