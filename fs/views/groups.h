/* The table and the picture of numbers by group (stats/grouped_stats.h), as `per/` shows them. */
#pragma once

#include "fs/node.h"
#include "stats/grouped_stats.h"

/* `value count min median avg p95 max`, and perhaps `stddev`. The empty name is NA. */
int groups_write_table(struct rendering *rendering, struct grouped_stats *stats, bool with_stddev,
		       struct error *err);

/* Any bytes stay text. */
struct groups_picture {
	struct slice quantity; /* what the numbers are, such as `latency_ms` or `power (W)` */
	struct slice key;      /* what the groups are, such as `status` */
	struct slice note;     /* optional, such as the path that chose the numbers */
	size_t most_rows;      /* 0 for as many as can be labelled; more are drawn thin */
};

enum { GROUPS_THIN_ROWS = 750 }; /* for `most_rows`: the hours of a month, or a cluster's hosts */

/* A whole SVG document with a box plot of each of the first groups. */
int groups_write_picture(struct rendering *rendering, struct grouped_stats *stats,
			 const struct groups_picture *picture, struct error *err);
