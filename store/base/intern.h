/* Gives each distinct string a number, from 0 in order of first appearance. Zero is empty. */
#pragma once

#include "base/buf.h"

#define INTERN_NONE UINT32_MAX

struct interner {
	struct buf text;    /* every string followed by an LF; at most 4 GiB */
	VEC(uint32_t) ends; /* where each string's LF ends */
	struct intern_slot *slots;
	size_t slot_count;
	/* Set while it is empty, this leaves strings where they are and `text` unused. */
	bool borrows;
	VEC(const char *) borrowed;
};

void intern_release(struct interner *in);
/* Forgets the strings and keeps the memory. */
void intern_clear(struct interner *in);
/* Makes room to find that many in all. */
void intern_reserve(struct interner *in, size_t count);
/* The string's number. It is new if that equals intern_count() before the call. */
uint32_t intern(struct interner *in, struct slice text);
/* Adds a string under a new number even if it is here already. No lookup finds that number. */
uint32_t intern_again(struct interner *in, struct slice text);
/* The string's number, or INTERN_NONE. */
uint32_t intern_find(const struct interner *in, struct slice text);
/* As intern() for each string in turn, and several times faster in a large table. */
void intern_many(struct interner *in, const struct slice *texts, size_t count, uint32_t *ids);
/* Interns up to INTERN_AT_ONCE lines, takes them off `text`, and returns how many. */
enum { INTERN_AT_ONCE = 256 };
size_t intern_lines(struct interner *in, struct slice *text, uint32_t ids[INTERN_AT_ONCE]);
/* As intern_find() for each string in turn. */
void intern_find_many(const struct interner *in, const struct slice *texts, size_t count,
		      uint32_t *ids);

static inline uint32_t intern_count(const struct interner *in)
{
	return (uint32_t)in->ends.len;
}

/* Of all strings, each with an LF. */
static inline size_t intern_bytes(const struct interner *in)
{
	return in->ends.len ? *vec_last(&in->ends) : 0;
}

/* Valid until the next string is added. */
static inline struct slice intern_text(const struct interner *in, uint32_t id)
{
	uint32_t start = id ? in->ends.at[id - 1] : 0;

	return (struct slice){ in->borrows ? in->borrowed.at[id] : in->text.at + start,
			       in->ends.at[id] - start - 1 };
}
