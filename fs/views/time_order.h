/* The order of a selection's events by time: ties by arrival, and untimed lines last. */
#pragma once

#include <pthread.h>

#include "fs/views/rows.h"

struct ordered_row {
	uint32_t span, line, size;
};

enum { ORDER_BLOCK = 1024 }; /* rows */

/* A shared object. Read its fields only after time_order_settle(); they then stay as they are. */
struct time_order {
	struct shared shared;
	uint64_t digest; /* of the selection and its layout */
	pthread_mutex_t lock;
	atomic_bool settled;

	bool as_arrived;      /* if so, the rest is empty */
	struct spool rows;    /* of struct ordered_row */
	VEC(uint64_t) starts; /* the offset in the file of each block of rows */
};

/* Held for the caller. It does no work yet, and batches that bring other lines do not undo any. */
struct time_order *time_order_get(const struct node *node, const struct selection *selection);
/* Sorts, unless that is done, or waits for the thread that does. Can be cancelled. */
int time_order_settle(struct time_order *order, const struct selection *selection,
		      struct error *err);
/* At most how much memory it holds once it is settled. */
size_t time_order_cost(const struct selection *selection);
