/* Bytes, compressed where that pays. */
#pragma once

#include "base/wire.h"

void pack(struct buf *out, struct slice bytes);
/* Appends what pack() was given. Sets in->bad if it cannot. */
void unpack(struct wire *in, struct buf *out);
