/* The first step of template mining: masking what is a variable by its look alone. */
#pragma once

#include "base/buf.h"

#define WILDCARD "<*>"
#define SHAPE_MAX 400

/*
 * Appends the message with its variables masked as WILDCARD: at most SHAPE_MAX bytes, with no
 * control character. `message` lacks its LF; 32 bytes after it may be read. Any thread.
 */
void mask_variables(struct slice message, struct buf *out);
