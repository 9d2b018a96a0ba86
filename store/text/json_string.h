#pragma once

#include "base/buf.h"

/* Appends the text as a string of JSON, with its quotes. A broken character becomes U+FFFD. */
void escape_json(struct buf *out, struct slice text);
/* Whether the whole text is valid UTF-8. */
bool is_utf8(struct slice text);
