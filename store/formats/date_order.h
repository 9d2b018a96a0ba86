/* Learns the order of a file's dates where their spelling leaves it open, as in 05/06/07. */
#pragma once

#include <stdatomic.h>

#include "formats/reader.h"

/* It starts as zero. */
struct date_orders {
	unsigned ruled_out;  /* those that some date does not fit */
	bool has_recent_end; /* a date ends in the file's year or the one before */
	bool may_start_year; /* one does not, or starts with a recent year too */
	atomic_uint told;    /* the orders that a warning has named */
};

/* Takes the evidence of one of a file's first dates. */
void date_orders_note(struct date_orders *orders, const struct date_doubt *doubt,
		      const struct file_info *file);

/* What to give stamp_take_ordered(). `orders` may be NULL. */
static inline struct date_doubt date_orders_doubt(const struct date_orders *orders)
{
	unsigned allowed = orders ? ALL_ORDERS & ~orders->ruled_out : 0;

	if (orders && orders->has_recent_end && !orders->may_start_year &&
	    allowed & ~ORDER_YEAR_FIRST)
		allowed &= ~ORDER_YEAR_FIRST;
	return (struct date_doubt){ allowed };
}

/* Says which order was guessed, once for each. It may be called on several threads. */
void date_orders_warn(const struct date_orders *orders, const struct date_doubt *doubt,
		      struct sink *sink);
