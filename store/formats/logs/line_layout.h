/* Where and how a log of no known format writes its times and levels, learnt from its head. */
#pragma once

#include "formats/date_order.h"
#include "formats/logs/common.h"

struct line_layout {
	size_t place;       /* the number of words before the time, or 0 for mere decoration */
	size_t level_field; /* counted from 1 after the time, or 0 */
	size_t host_field;  /* the same, in a log of delimited fields */
	unsigned shape;     /* that of nearly all its times, or 0 */
	struct date_orders orders;
	bool epochs;   /* lines start with seconds since 1970 */
	bool labelled; /* lines start with their host, as pdsh and clush write it */
	bool indented; /* even lines with times are indented, so that marks no continuation */
};

/* A time in a line. */
struct time_sighting {
	struct stamp stamp;
	struct slice fraction;
	struct slice rest; /* of the line */
	struct date_doubt doubt;
	enum level level; /* one that stands before it */
	unsigned shape;
};

/* Whether a name looks like that of a cluster's node: cn01, r2-n17.example.org. */
bool is_node_name(struct slice name);

/* Takes a switch's <PRI> off a line, and returns its level. It counts only if a time follows. */
enum level line_layout_take_priority(struct slice *line);

/* Learns from what follows the lines' rank labels and priorities. */
void line_layout_learn(struct line_layout *layout, struct slice head, const struct file_info *file);

/* Finds a time where this file has them. */
bool line_layout_find_time(const struct line_layout *layout, struct slice line,
			   struct time_sighting *seen);
/* The host that a line starts with. On a line without a time it must look like a node. */
struct slice line_layout_find_label(const struct line_layout *layout, struct slice line,
				    bool timed);
struct slice line_layout_find_host(const struct line_layout *layout,
				   const struct time_sighting *seen);
/* The level in a field of its own, without regard to markers. */
enum level line_layout_find_level(const struct line_layout *layout,
				  const struct time_sighting *seen);
