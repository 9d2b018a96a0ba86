/* Cleans text and puts it in lower case, as HuggingFace's BertNormalizer does, for words.h. */
#pragma once

#include "base/buf.h"

/*
 * Appends `text` in lower case and without accents or control characters. All white space becomes
 * spaces, which are also put around ideographs and around punctuation outside ASCII.
 */
void bert_normalise(struct buf *out, struct slice text);
