/*
 * The index of hosts: exactly which hosts a segment has, and roughly which each of its pages has.
 */
#pragma once

#include "db/segment/segment_reader.h"

/* Writes both sections from the column. */
void host_index_write(struct chunk_writer *out, const uint32_t *hosts);

/* The hosts of the segment's lines, for get_run(). Valid until the next call on the scan. */
int scan_hosts(struct scan *scan, struct wire *runs, struct error *err);

/* Hosts to look for on one thread. Set `wanted`, which then stays; the rest starts as zero. */
struct host_marks {
	uint8_t *wanted;               /* a 0 or 1 for each host of the snapshot; owned */
	const struct member *member;   /* in a union, the last one looked in */
	struct buf own;                /* the marks by its ids */
	VEC(uint32_t) next;            /* a short cut through those */
	const struct segment *segment; /* the last one whose pages were asked for */
	uint64_t asked, found;
};

void host_marks_release(struct host_marks *marks);
/* Keeps, of a bit for each page, those that may have a marked host. */
int scan_host_pages(struct scan *scan, struct host_marks *marks, uint64_t *pages,
		    struct error *err);
/* As scan_match(), by the lines' hosts. */
int scan_match_hosts(struct scan *scan, uint32_t page, struct range lines, struct host_marks *marks,
		     uint64_t *bits, struct error *err);

/* 1 if the index of pages leads to the host of every line. */
int host_pages_agree(struct scan *scan, struct error *err);
