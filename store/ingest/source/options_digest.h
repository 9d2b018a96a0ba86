/* The options that a file was read with, in a number that the store keeps with it. */
#pragma once

#include "ingest/ingest.h"

/* 0 if no option bears on the file. */
uint64_t options_digest(const struct ingest_options *options, const struct name_parts *name);
/* Whether a file's stored lines were read in another way than `now` asks for. */
bool options_differ(uint64_t stored, uint64_t now);
