/* What a sample's labels mean for sums and averages, and labels as text: name=text,name=text. */
#pragma once

#include "facts/counter/value.h"

enum label_role {
	LABEL_BLOCK = 1 << 0,
	LABEL_REGION = 1 << 1,
	LABEL_INTERVAL = 1 << 2,
	LABEL_LANE = 1 << 3,   /* one of several that run side by side, such as a rank */
	LABEL_REPEAT = 1 << 4, /* the same measurement was made once for each of its values */
	LABEL_CASE = 1 << 5,   /* any label that has no other role, such as a program's name */
	LABEL_GROUP = 1 << 6,
	LABEL_LAUNCH = 1 << 7,
	LABEL_DEVICE = 1 << 8, /* a lane for a monitor, and otherwise a row's number */
	LABEL_ASIDE = 1 << 9,  /* it says how a value was taken, and not what was measured */
	/* A label has one of the roles above, and may have these beside it. */
	LABEL_OF_FILE = 1 << 10, /* from --label or --pattern */
	LABEL_NOTE = 1 << 11,    /* tables do not show it */
};

/* Of a label with this stored name. */
unsigned label_role_of(struct metric name);
/* Not 0 if a column of numbers with this name tells rows apart, as `threads` and `seed` do. */
unsigned column_role_of(struct slice name);

/* Adds one to the list that `out` holds. */
void put_label(struct buf *out, struct slice name, struct slice text);
