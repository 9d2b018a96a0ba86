/* The steps of an upgrade. */
#pragma once

#include "db/catalog/origin.h"
#include "db/lmdb/env.h"
#include "db/store.h"
#include "facts/job/job_id.h"

/* What format 1 kept of each file's options, by the file's number in the converted store. */
struct option_digests {
	VEC(uint32_t) list;
};

/* 1 if the database is still of format 1, and 0 if an upgrade that was killed has replaced it. */
int is_format_1(struct env *old, struct error *err);
/* Fills an empty database. Each file's origin has only a path. */
int convert_database(struct env *old, struct env *to, struct option_digests *digests,
		     struct error *err);
/* Whether a built-in pattern takes a job from the path. */
bool name_gives_job(const char *path, struct job_id *out);
/* Completes the origins in a converted store. */
int guess_origins(struct store *store, const struct option_digests *digests, struct error *err);
/* Sets the owner of a file that was last read at this time, in seconds, if that can be told. */
void guess_owner(struct origin *origin, int64_t read_at);
