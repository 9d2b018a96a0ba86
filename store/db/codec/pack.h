/* Bytes, compressed where that pays. */
#pragma once

#include "base/wire.h"

void pack_put(struct buf *out, struct slice bytes, bool plain);
/* Appends what pack_put() was given. Sets in->bad if it cannot. */
void pack_get(struct wire *in, struct buf *out);
