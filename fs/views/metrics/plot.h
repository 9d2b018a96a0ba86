/* What the two kinds of by-name/METRIC/plot.svg share. */
#pragma once

#include "base/units.h"
#include "fs/views/metrics/by_name.h"
#include "fs/views/plot_scale.h"
#include "fs/views/svg.h"

enum { PLOT_WIDTH = 960, PLOT_MARGIN = 24, PLOT_TOP = 84, PLOT_BARS = 30 };

struct plot {
	const struct node *node;
	struct rendering *rendering;
	struct slice unit; /* only values in this one are drawn */
	uint64_t left_out; /* numbers in other units */
};

/* Starts the document, with the metric as its title. */
void plot_open(const struct plot *plot, int height, const char *subtitle);

/* Draws the values over time and gives 1; or 0 if they have no times or intervals. */
int plot_over_time(const struct plot *plot, struct error *err);
