/* Ties a feed to a file of the session's target, and works out that file's origin. */
#pragma once

#include "ingest/source/resume.h"

/*
 * Brings a stored file's origin up to date with the input that it has turned out to be. Gives true
 * if that changed anything.
 */
bool origin_update(struct session *s, const struct incoming *a, enum likeness likeness,
		   struct stored_file *file);

/* The feed has no batch under way. It gets a new file if `resume` names none. */
void feed_bind(struct session *s, struct feed *feed, struct resume *resume);
/* The same after a pause. Gives 1 if another writer has gone on with the file meanwhile. */
int feed_rebind(struct session *s, struct feed *feed, struct resume *resume);
/* Commits a stored file's origin, inode and version as `file` has them, and adds no line. */
int stored_file_put(struct session *s, const struct stored_file *file);
/* A file has turned up elsewhere, so it is not lost, and no other was written over it. */
int stored_file_found(struct session *s, uint32_t source, uint32_t index);

/* Whether the ingest was given options that a stored file was not read with. */
bool options_differ(const struct session *s, const struct origin *origin);
