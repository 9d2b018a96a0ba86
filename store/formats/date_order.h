/* Learns the order of a file's dates where their spelling leaves it open, as in 05/06/07. */
#pragma once

#include <stdatomic.h>

#include "formats/reader.h"

/* It starts as zero. */
struct date_orders {
	unsigned ruled_out; /* those that some date does not fit */
	unsigned preferred; /* those that the first dates fit, up to one that contradicts them */
	bool has_other_start, has_other_end; /* than a recent year, by the file's mtime */
	atomic_uint told;                    /* the orders that a warning has named */
};

/* Takes the evidence of one of a file's first dates. */
void date_orders_note(struct date_orders *orders, const struct date_doubt *doubt,
		      const struct file_info *file);

/* What to give stamp_take_ordered(). `orders` may be NULL. */
static inline struct date_doubt date_orders_doubt(const struct date_orders *orders)
{
	unsigned allowed = orders ? ALL_ORDERS & ~orders->ruled_out : 0;

	if (orders && orders->has_other_start && !orders->has_other_end &&
	    allowed & ~ORDER_YEAR_FIRST)
		allowed &= ~ORDER_YEAR_FIRST;
	return (struct date_doubt){ allowed,
				    .preferred = orders && !allowed ? orders->preferred : 0 };
}

/* Says which order was guessed, once for each. It may be called on several threads. */
void date_orders_warn(const struct date_orders *orders, const struct date_doubt *doubt,
		      struct sink *sink);
