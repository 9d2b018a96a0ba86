/* Whether what is stored can be read, and agrees with the text. Nothing here changes a store. */
#pragma once

#include "db/segment/segment_reader.h"

/* What is wrong with one segment. Zero is nothing. */
struct segment_fault {
	const char *part;  /* the first that is damaged, as in "its text" */
	bool disagrees;    /* its checksums are right, but it does not follow from the text */
	uint32_t sections; /* a bit for each that is damaged */
	uint32_t lost;     /* live lines that cannot be read */
	uint64_t lost_bits[SEGMENT_LINES / 64];
};

static inline bool fault_loses(const struct segment_fault *fault, uint32_t line)
{
	return fault->lost_bits[line / 64] >> line % 64 & 1;
}

/* The checks of the database beneath the segments. Each gives -EIO for a fault. */
enum { VERIFY_STEPS = 11 };
int verify_database(const struct snapshot *snapshot, unsigned step, struct error *err);

struct builder;

/*
 * Reads all of the scan's segment, builds it again from its lines and compares the two. Where
 * another revision of the encoder was free to differ, uses verify_indexes(). Fails only for reasons
 * other than damage.
 */
int verify_segment(struct scan *scan, struct builder *builder, struct segment_fault *fault,
		   struct error *err);

/*
 * Reads the indexes of a segment whose lines can all be read. Gives 1 if they lead to every token,
 * template and fact. Otherwise gives 0 or fails, and *wrong is the section that it was reading.
 */
int verify_indexes(struct scan *scan, enum section_id *wrong, struct error *err);

/* 1 if a table of the scan's segment can be read, and decoded if it is about jobs; or 0. */
int facts_are_sound(const struct scan *scan, enum fact_table table, struct error *err);
