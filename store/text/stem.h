/* Snowball English stems, by libstemmer. Any thread may call. */
#pragma once

#include "base/buf.h"

/* The stem of a folded token. It lies in the token, or lasts until this thread's next call. */
struct slice stem_of(struct slice token);

/* What every token with this stem starts with: `d` for `die`, because of `dying`. */
struct slice stem_prefix(struct slice stem);

/* True only if the stem itself is the one token that has it, as for `404` or `r02`. */
bool stem_has_one_form(struct slice stem);
