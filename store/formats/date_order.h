/* Learns the order of a file's dates where their spelling leaves it open, as in 05/06/07. */
#pragma once

#include <stdatomic.h>

#include "formats/reader.h"

/* It starts as zero. */
struct date_orders {
	unsigned ruled_out; /* the orders that some date does not fit */
	unsigned preferred; /* those that the first dates fit, up to one that contradicts them */
	unsigned likeliest; /* the one of those that suits the file's mtime or name best; or 0 */
	struct date_span {
		int64_t first, last;
	} spans[3];       /* of the dates in each order, at half the order's value */
	atomic_uint told; /* the orders that a warning has named */
};

/* Takes the evidence of one of a file's first dates. */
void date_orders_note(struct date_orders *orders, const struct date_doubt *doubt,
		      const struct file_info *file);

/* What to give stamp_take_ordered(). `orders` may be NULL. */
static inline struct date_doubt date_orders_doubt(const struct date_orders *orders)
{
	if (!orders)
		return (struct date_doubt){ 0 };

	unsigned allowed = ALL_ORDERS & ~orders->ruled_out;

	return (struct date_doubt){ allowed, allowed ? orders->likeliest : orders->preferred };
}

/* Warns that an order was guessed, once for each order. It may be called on several threads. */
void date_orders_warn(const struct date_orders *orders, const struct date_doubt *doubt,
		      struct sink *sink);
