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
/* By the name of its flag, as in "tz". */
void options_remove(struct buf *stored, const char *unwanted);
/* The caller frees the result, which holds its own strings. */
struct read_options *options_decode(struct slice stored);
/* Those of `now` that `had` lacks or has otherwise, apart from a pattern. It borrows the strings.
 */
struct read_options options_changed(const struct read_options *now, const struct read_options *had);
/* Whether the user gave any. */
bool options_are_given(const struct read_options *given);
