/* Labels as text: name=text,name=text. */
#pragma once

#include "base/buf.h"

/* Adds one to the list that `out` holds. */
void put_label(struct buf *out, struct slice name, struct slice text);
