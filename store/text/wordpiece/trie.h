/* A double-array trie over bytes: following an edge is one addition and one comparison. */
#pragma once

#include "base/alloc.h"
#include "base/slice.h"

#define TRIE_NONE UINT32_MAX
#define TRIE_ROOT 0

struct trie_key {
	struct slice text;
	uint32_t value;
};

struct trie_node {
	uint32_t parent;   /* TRIE_NONE in a free slot */
	uint32_t children; /* the child for a byte is at children + byte, which is in the array */
	uint32_t value;    /* TRIE_NONE unless a key ends here */
};

struct trie {
	VEC(struct trie_node) nodes;
};

/* Sorts `keys`. Of equal ones the largest value stays. Recurses as deep as the longest key. */
void trie_init(struct trie *trie, struct trie_key *keys, size_t count);
void trie_release(struct trie *trie);

/* The node that `text` leads to from the root, or TRIE_NONE. */
uint32_t trie_walk(const struct trie *trie, struct slice text);

/* The length of the longest start of `text` that leads from `node` to a value; 0 if none does. */
static inline size_t trie_longest(const struct trie *trie, uint32_t node, struct slice text,
				  uint32_t *value)
{
	const struct trie_node *nodes = trie->nodes.at;
	uint32_t found = TRIE_NONE;
	size_t length = 0;

	for (size_t i = 0; i < text.len; i++) {
		uint32_t child = nodes[node].children + (unsigned char)text.ptr[i];

		if (nodes[child].parent != node)
			break;
		node = child;
		length = nodes[node].value == TRIE_NONE ? length : i + 1;
		found = nodes[node].value == TRIE_NONE ? found : nodes[node].value;
	}
	*value = found;
	return length;
}
