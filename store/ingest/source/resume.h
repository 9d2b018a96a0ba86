/*
 * Compares an input's text with stored files, to find which of them it is and where its new lines
 * start.
 */
#pragma once

#include "ingest/source/candidates.h"
#include "ingest/source/text_hash.h"

#define NO_FILE UINT32_MAX

struct resume {
	struct text_hash hash; /* of reach.bytes bytes */
	struct reach reach;    /* what is stored, without a tail unless `complete` */
	uint32_t source;       /* NO_SOURCE if the input is new */
	uint32_t index;        /* of the file that it continues; NO_FILE also for an older copy */
	enum likeness likeness;
	bool replaces_tail;
	bool complete; /* the store has all of it */
};

/* What is remembered of a file that is read again and again, so that only new lines cost time. */
struct bookmark {
	struct resume resume; /* means nothing while its reach has no bytes */
	struct feed *feed;    /* or NULL */
	struct buf held;      /* the text after what is stored, unless that is very long */
	bool has_added;       /* some line of it was stored */
	bool holds;           /* there is such text */
	uint64_t skip;        /* as in struct input */
	bool is_one_way;      /* it can be read only in its head and past its reach */
};

struct bookmark *bookmark_new(void);
void bookmark_free(struct bookmark *mark);
DEFINE_AUTO(struct bookmark, bookmark_free);

/* Gives 0, or 1 with the input's problem set if it cannot be read. Leaves the input anywhere. */
int resume_find(struct session *s, const struct incoming *a, const struct bookmark *mark,
		struct resume *out);
