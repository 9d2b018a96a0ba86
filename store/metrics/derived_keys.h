/*
 * Tells by a sample's labels which groups it belongs to, and where it comes in each: its case,
 * repeat, host, step and lane. Those make the keys of its parts (derived_pairs.h).
 */
#pragma once

#include "metrics/derived.h"
#include "metrics/derived_part_writer.h"
#include "metrics/repeats.h"

enum { RANK_OF_VARIANTS = 4, GROUP_RANKS = 9 };

/* Set `detail`; the rest starts as zero. */
struct sample_placer {
	enum derived_detail detail;
	struct repeat_finder repeats;
	struct interner sources;
	/* The sample in hand, as a value without a number. It points into the next three. */
	struct value held;
	struct buf source_name, texts;
	sample_labels labels;
	uint32_t source;
	uint64_t arrivals;
	struct buf groups[GROUP_RANKS]; /* its groups' names; with DERIVED_GIVEN, set the first */
	struct buf scratch, place, key;
};

void placer_release(struct sample_placer *p);
/* Keeps a copy of what the value's sample is. */
void placer_hold(struct sample_placer *p, const struct value *value);
/* Whether the held sample has such a label, from its own file. */
bool placer_has_label(const struct sample_placer *p, struct slice name);

typedef int part_visitor(const struct part_draft *part, void *context, struct error *err);

/* Visits the held sample's part in each of its groups. Call it once for each sample. */
int placer_each_part(struct sample_placer *p, const struct input_reading *readings, size_t count,
		     part_visitor *visit, void *context, struct error *err);
