/* Tells the user of a --pattern that matches no file, which is most likely mistyped. */
#pragma once

#include "ingest/ingest.h"

struct origin;

/* Zero is empty. */
struct pattern_use {
	VEC(const char *) unmatched;
	char *example; /* the path of the first file, or NULL before it */
};

void pattern_use_release(struct pattern_use *u);
/* For each file that was given, stored before or not. `patterns` must be the same each time. */
void pattern_use_add(struct pattern_use *u, const char *const *patterns,
		     const struct origin *origin);
/* Names each pattern once at most, and none before there is a file. */
void pattern_use_tell(struct pattern_use *u, struct ingest_report *report, bool may_get_more);
