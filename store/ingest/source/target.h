/*
 * Finds the source that a file is added to, or names a new one, and makes that source the session's
 * target.
 */
#pragma once

#include "ingest/session.h"

#define NO_SOURCE UINT32_MAX

/* The latest source with this identity, or NO_SOURCE. It may drain. */
int source_of_identity(struct session *s, const char *identity, uint32_t *id);
bool target_exists(struct session *s, const char *identity);

/* Whether the snapshot may be out of date about one of a source's files. */
bool file_is_pending(const struct session *s, uint32_t source, uint32_t index);

/* Each sets s->target. The first may drain. */
int target_open(struct session *s, uint32_t id);
int target_create(struct session *s, const struct input *in);
/* Notes that something of s->target is sent into the pipeline. */
void target_note_pending(struct session *s);
