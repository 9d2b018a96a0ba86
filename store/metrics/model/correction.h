/*
 * Corrects a prediction by how far off the terms were in the nearest training rows. A program that
 * has been seen draws its own power in each of its phases, which no few terms can follow. A row
 * that lies far from all training rows gets no correction.
 */
#pragma once

#include "metrics/model/fit.h"

enum { MOST_AXES = 16 };

struct known_row {
	float at[MOST_AXES];
	float ratio;  /* actual / predicted by the terms */
	uint8_t axis; /* along which it splits its part of the tree */
	uint64_t row;
};

/* Zero is empty, and corrects nothing. */
struct correction {
	struct distance_axis {
		size_t column;
		double mean, scale;
	} axes[MOST_AXES];
	size_t axis_count;
	VEC(struct known_row) tree; /* a k-d tree: the middle of each range splits it */
	float reach;                /* the square of the distance up to which a row is close */
};

void correction_release(struct correction *c);
/*
 * Leaves `c` empty unless the correction helps the training rows, each of which is corrected by the
 * others. `rows` has their numbers. Can be cancelled.
 */
int correction_learn(struct correction *c, const struct training *t, const uint64_t *rows,
		     const struct fit *fit, struct error *err);
/* What to multiply a prediction by. A training row is not its own neighbour. */
double correction_factor(const struct correction *c, uint64_t row, const double *values);
