/* What HuggingFace's BERT normaliser and pre-tokenizer make of each code point. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No character decomposes into more. */
#define BERT_MAX_PARTS 4

/* One character of a canonical decomposition. */
struct bert_part {
	int32_t code; /* in lower case */
	int combining_class;
	bool is_accent, is_punctuation;
};

/* Unicode's White_Space. */
bool bert_is_space(int32_t code);
/* NUL, U+FFFD, and control, format and private-use characters but for tab, CR and LF. */
bool bert_is_deleted(int32_t code);
bool bert_is_ideograph(int32_t code);
/* Returns the number of parts. */
size_t bert_decompose(int32_t code, struct bert_part parts[BERT_MAX_PARTS]);
