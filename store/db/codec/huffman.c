#include "db/codec/huffman.h"

enum { LENGTH_BITS = 4 };

struct huffman_node {
	uint32_t weight;
	uint16_t word, parent;
};

/* There are seldom more than a few dozen. */
static void sort_leaves(struct huffman_node *nodes, uint32_t count)
{
	for (uint32_t i = 1; i < count; i++) {
		struct huffman_node moved = nodes[i];
		uint32_t at = i;

		for (; at && nodes[at - 1].weight > moved.weight; at--)
			nodes[at] = nodes[at - 1];
		nodes[at] = moved;
	}
}

/* Joins the sorted leaves into a tree and sets the lengths. False if one is too long. */
static bool set_lengths(struct huffman_code *code, struct huffman_node *nodes)
{
	uint16_t depths[2 * HUFFMAN_SYMBOLS];
	uint32_t leaves = code->count;
	uint32_t root = 2 * leaves - 2;

	for (uint32_t leaf = 0, inner = leaves, next = leaves; next <= root; next++) {
		nodes[next].weight = 0;
		for (int child = 0; child < 2; child++) {
			bool is_leaf = leaf < leaves &&
				       (inner == next || nodes[leaf].weight <= nodes[inner].weight);
			struct huffman_node *lightest = &nodes[is_leaf ? leaf++ : inner++];

			lightest->parent = (uint16_t)next;
			nodes[next].weight += lightest->weight;
		}
	}
	depths[root] = 0;
	for (uint32_t i = root; i-- > 0;)
		depths[i] = depths[nodes[i].parent] + 1;
	for (uint32_t i = 0; i < leaves; i++) {
		if (depths[i] > LONGEST_CODE_WORD)
			return false;
		code->words[nodes[i].word].length = (uint8_t)depths[i];
	}
	return true;
}

static uint16_t reversed(uint32_t bits, unsigned length)
{
	bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
	bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
	bits = (bits & 0x0f0f) << 4 | (bits >> 4 & 0x0f0f);
	return (uint16_t)(((bits & 0xff) << 8 | bits >> 8) >> (16 - length));
}

/*
 * Assigns the canonical code: shorter words first, and those of one length by symbol. Returns false
 * if the lengths do not fit.
 */
static bool set_bits(struct huffman_code *code)
{
	uint32_t next[LONGEST_CODE_WORD + 1] = { 0 };
	uint32_t taken = 0;

	for (uint32_t i = 0; i < code->count; i++)
		next[code->words[i].length]++;
	for (unsigned length = 0; length <= LONGEST_CODE_WORD; length++) {
		uint32_t words = next[length];

		next[length] = taken * 2;
		taken = taken * 2 + words;
	}
	if (taken != 1 << LONGEST_CODE_WORD)
		return false;
	for (struct code_word *word = code->words; word < code->words + code->count; word++)
		word->bits = reversed(next[word->length]++, word->length);
	return true;
}

void huffman_build(struct huffman_code *code, const uint32_t counts[HUFFMAN_SYMBOLS])
{
	struct huffman_node nodes[2 * HUFFMAN_SYMBOLS];
	uint32_t total = 0;

	code->count = 0;
	for (uint32_t symbol = 0; symbol < HUFFMAN_SYMBOLS; symbol++) {
		if (!counts[symbol])
			continue;
		total += counts[symbol];
		nodes[code->count] = (struct huffman_node){ counts[symbol], (uint16_t)code->count };
		code->words[code->count++].symbol = (uint16_t)symbol;
	}
	if (!code->count)
		return;
	sort_leaves(nodes, code->count);

	/* Rare symbols are taken for more and more common, until the tree is shallow enough. */
	for (uint32_t least = (total >> LONGEST_CODE_WORD) + 1; !set_lengths(code, nodes);
	     least *= 2)
		for (uint32_t i = 0; i < code->count; i++)
			nodes[i].weight = MAX(nodes[i].weight, least);
	set_bits(code);
}

void huffman_put(struct buf *out, const struct huffman_code *code)
{
	put_uint(out, code->count);
	for (uint32_t i = 0, next = 0; i < code->count; next = code->words[i++].symbol + 1)
		put_uint(out,
			 (code->words[i].symbol - next) << LENGTH_BITS | code->words[i].length);
}

int huffman_get(struct wire *in, struct huffman_code *code)
{
	uint64_t count = get_uint(in);
	int longest = 0;

	code->count = 0;
	for (uint64_t next = 0; code->count < count; next++) {
		uint64_t both = get_uint(in);
		uint8_t length = both % (1 << LENGTH_BITS);

		next += both >> LENGTH_BITS;
		if (in->bad || next >= HUFFMAN_SYMBOLS || length > LONGEST_CODE_WORD)
			return -1;
		code->words[code->count++] = (struct code_word){ (uint16_t)next, .length = length };
		longest = MAX(longest, length);
	}
	return set_bits(code) ? longest : -1;
}
