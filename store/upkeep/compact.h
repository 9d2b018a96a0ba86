/* Rewrites a store without its dead lines, in as few segments as hold the rest. */
#pragma once

#include "db/writer.h"

/* The writer is then good only for closing. Can be cancelled, which leaves the store as it was. */
int compact(struct writer *writer, struct error *err);
