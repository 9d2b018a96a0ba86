/* Writes any number of `id matched score title` rows: by stems matched, then score, then id. */
#pragma once

#include "base/sorter.h"
#include "fs/node.h"

struct hit {
	struct slice id, title; /* plain text; an empty title is NA */
	uint32_t matched;
	double score;
};

/* Starts as zero. */
struct ranking {
	struct sorter *rows;
	struct buf key, row;
};

void ranking_release(struct ranking *r);
#define AUTO_RANKING AUTO(ranking_release) struct ranking

int ranking_add(struct ranking *r, const struct hit *hit, struct error *err);
/* The header and the rows. */
int ranking_write(struct ranking *r, struct rendering *rendering, struct error *err);
