/* Tells binary files from text. In doubt it is text, since logs hold all kinds of bytes. */
#pragma once

#include "ingest/decode/stream.h"

/* What a file is, to follow "binary file", as in " (ELF)"; "" if unknown; NULL for text. */
const char *binary_kind(struct stream *s, struct slice head, struct slice file_name);
