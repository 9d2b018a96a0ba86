/*
 * Canonical Huffman codes for a small alphabet. A code is stored as the lengths of its words: a
 * count, and for each symbol in use a uint, which is the gap before it * 16 + its length.
 */
#pragma once

#include "base/wire.h"

enum { HUFFMAN_SYMBOLS = 576, LONGEST_CODE_WORD = 10 };

struct huffman_code {
	uint32_t count;
	struct code_word {
		uint16_t symbol; /* rising */
		uint16_t bits;   /* the first one lowest */
		uint8_t length;  /* 0 if it is the only one */
	} words[HUFFMAN_SYMBOLS];
};

/* `counts` says how often each symbol occurs, and some symbol does. */
void huffman_build(struct huffman_code *code, const uint32_t counts[HUFFMAN_SYMBOLS]);
void huffman_put(struct buf *out, const struct huffman_code *code);
/*
 * Reads a code, and gives the length of its longest word. Gives -1 if the code is damaged, so that
 * some sequence of bits would start with no word or with two.
 */
int huffman_get(struct wire *in, struct huffman_code *code);
