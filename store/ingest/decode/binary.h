/* Tells binary files from text. In doubt it is text, since logs hold all kinds of bytes. */
#pragma once

#include "ingest/decode/stream.h"

/*
 * Returns NULL for text. Otherwise returns words to follow "binary file" in a message, such as "
 * (ELF)", or "" if the kind is unknown.
 */
const char *binary_kind(struct stream *s, struct slice head, struct slice file_name);

/* Whether it has a control byte that programs do not write to terminals. If not, it is text. */
bool has_odd_byte(struct slice text);
