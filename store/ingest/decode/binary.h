/* Tells binary files from text. In doubt it is text, since logs hold all kinds of bytes. */
#pragma once

#include "ingest/decode/stream.h"

/* Whether it is all visible ASCII and white space. */
bool is_printable(struct slice text);
/* Judges by the mix of bytes alone. */
bool looks_binary(struct slice sample);

/* What a file is, to follow "binary file", as in " (ELF)"; "" if unknown; NULL for text. */
const char *binary_kind(struct stream *s, struct slice head, struct slice file_name);
