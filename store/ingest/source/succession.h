/*
 * What follows for a new file from the one that had its name before: where to look for that one's
 * rest, which source the new one joins, with which options, and whether it takes the old one's
 * place.
 *
 * `predecessor` is a stored file that was last seen under that name, or NULL.
 */
#pragma once

#include "ingest/source/likeness.h"

/* Stores what was written to a log before it was rotated. Gives 1 if it has looked for that. */
int finish_rotations(struct session *s, const struct incoming *a,
		     const struct stored_file *predecessor);

/* Sets s->target and the new file's origin. Gives 1 instead if it has had to drain. */
int choose_source(struct session *s, const struct incoming *a,
		  const struct stored_file *predecessor, struct origin *out);

/*
 * Notes a predecessor that the new file does not overlap. Any lines that it gained after it was
 * last read are lost, unless it turns up elsewhere.
 */
void note_lost_log(struct session *s, const struct incoming *a,
		   const struct stored_file *predecessor);

/* Whether the file has been renamed as editors do with what they replace, as to c.csv~. */
bool is_backup(const struct stored_file *file);
