/* Counts things by name, with the first and last time of each, in bounded memory. */
#pragma once

#include "base/alloc.h"
#include "base/error.h"
#include "base/line.h"

struct tally_row {
	uint64_t count;
	int64_t first, last; /* or TIME_NONE */
};

#define TALLY_NOTHING ((struct tally_row){ 0, TIME_NONE, TIME_NONE })

static inline void tally_row_add(struct tally_row *row, struct tally_row more)
{
	row->count += more.count;
	/* As an unsigned number, TIME_NONE comes after every time. */
	row->first = (int64_t)MIN((uint64_t)row->first, (uint64_t)more.first);
	row->last = MAX(row->last, more.last);
}

/* It serves one thread at a time. Add everything, and then read. */
struct tally *tally_new(void);
void tally_free(struct tally *tally);
DEFINE_AUTO(struct tally, tally_free);

int tally_add(struct tally *tally, struct slice name, struct tally_row row, struct error *err);
/*
 * 1 and the name with the next highest count, which is valid until the next call; 0 at the end.
 * Equal counts come in the order of put_name_key(). Can be cancelled.
 */
int tally_next(struct tally *tally, struct slice *name, struct tally_row *out, struct error *err);
