/* The start of an input, from which its format is told and by which it is looked up. */
#pragma once

#include "base/buf.h"
#include "ingest/decode/input.h"

/* Replaces `head` by HEAD_BYTES, or by two lines if those are more. Leaves the input anywhere. */
void take_head(struct input *in, struct buf *head, struct error *problem);
