/* The reading options of a file, as its origin keeps them. */
#pragma once

#include "base/buf.h"
#include "formats/reader.h"

/*
 * Replaces `out` by the options that bear on the file at `path`: `given`, and those of `stored`
 * that it does not replace. Where neither names a zone, it is the local one.
 */
void options_update(struct buf *out, struct slice stored, const struct read_options *given,
		    const char *path);
/* Removes an option by the name of its flag, such as "tz". */
void options_remove(struct buf *stored, const char *unwanted);
/* The caller frees the result, which holds its own strings. */
struct read_options *options_decode(struct slice stored);
/*
 * The options in `now` that are missing from `had` or differ there, apart from the patterns. The
 * result borrows their strings.
 */
struct read_options options_changed(const struct read_options *now, const struct read_options *had);
/* Whether the user gave any option. */
bool options_are_given(const struct read_options *given);
