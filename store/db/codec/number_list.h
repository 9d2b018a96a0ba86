/*
 * A list of 64-bit numbers, such as the values of a variable. Each is stored less the least, in a
 * fixed number of bits, so that any can be read alone. Where predicted.h saves enough, the list is
 * stored that way, and has to be expanded before it is read.
 */
#pragma once

#include "base/wire.h"
#include "db/codec/bits.h"

struct list_size {
	size_t body, saved; /* bytes; the second by prediction */
};

/* From 1 to MOST_PREDICTED values. Appends a head and a body. */
struct list_size number_list_put(struct buf *out, const uint64_t *values, size_t count,
				 bool may_predict);

struct number_list {
	const char *bits; /* NULL until it has its body, expanded if it is predicted */
	uint64_t base;
	uint64_t mask; /* no value is more than this above the base */
	uint32_t width;
	bool is_predicted;
	size_t body_size;
};

struct number_list number_list_head(struct wire *in, size_t count);
/* How much room number_list_expand() needs. */
size_t number_list_room(const struct number_list *list, size_t count);
/* For a predicted list, by way of `values`. TEXT_SLACK bytes after its body may be read. False at
 * damage. */
bool number_list_expand(struct number_list *list, const char *body, size_t count, uint64_t *values,
			void *room);

/* Takes a list from the input and gives all its values. TEXT_SLACK bytes after that may be read. */
void number_list_get(struct wire *in, uint64_t *values, size_t count);

/* No value is greater. */
static inline uint64_t number_list_most(const struct number_list *list)
{
	return list->base + MIN(list->mask, UINT64_MAX - list->base);
}

static inline uint64_t number_list_at(const struct number_list *list, size_t index)
{
	size_t bit = index * list->width;

	return list->base +
	       (list->mask & (list->width > BITS_AT_ONCE ? wide_bits_at(list->bits, bit)
							 : bits_at(list->bits, bit)));
}
