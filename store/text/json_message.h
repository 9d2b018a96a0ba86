/* The few members of a JSON log line that say what happened. */
#pragma once

#include "base/buf.h"

/* As written, without quotes. The key of one that is absent is empty. */
struct gist_member {
	struct slice key, value;
};

struct gist {
	struct gist_member level; /* only if it is a word */
	struct gist_member message, error;
};

/* False if the text is no object with a message. It may lack the object's start. */
bool gist_find(struct slice text, struct gist *gist);
/* Appends an object of these members alone. */
void gist_write(const struct gist *gist, struct buf *out);
