/*
 * FACT_JOB_SPAN: the index from times and nodes to jobs. A span is only a lead, which the job's
 * attempts must confirm. Its key is a class and its start. A span of class C lasts at most
 * span_longest(C), so those that reach a time lie in one short range of keys for each class.
 */
#pragma once

#include "base/line.h"
#include "facts/job/job_id.h"

struct job_span {
	struct job_key job;
	int64_t start, end; /* the end may be TIME_NONE */
	struct slice nodes; /* empty if this claim does not know them */
};

enum { SPAN_OPEN = 8, SPAN_CLASSES };

/* In seconds. SPAN_OPEN has no bound: it holds the spans with no end and the very longest. */
static inline int64_t span_longest(int span_class)
{
	return span_class == SPAN_OPEN ? UINT32_MAX : (int64_t)256 << (2 * span_class);
}

void span_key(struct buf *key, int span_class, int64_t start);
/* Appends its key and then its value to an empty buffer. */
void span_encode(const struct job_span *span, struct buf *pair, size_t *key_len);
/* Times come back rounded outwards to whole seconds. */
bool span_decode(struct slice key, struct slice value, struct job_span *span);
