#include "text/wordpiece/trie.h"

#define BYTE_VALUES 256
/* How far back a node with several children looks for room. More packs better and builds slower. */
#define SEARCH_SLOTS 512

struct trie_builder {
	struct trie *trie;
	size_t first_free, end; /* no slot is free before the one, or used from the other on */
};

static int compare_keys(const void *left, const void *right)
{
	const struct trie_key *a = left, *b = right;
	int order = slice_compare(a->text, b->text);

	return order ? order : COMPARE(a->value, b->value);
}

static void extend(struct trie *trie, size_t count)
{
	while (trie->nodes.len < count)
		vec_push(&trie->nodes, (struct trie_node){ TRIE_NONE, 0, TRIE_NONE });
}

static bool fits(const struct trie *trie, size_t base, const unsigned char *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (trie->nodes.at[base + bytes[i]].parent != TRIE_NONE)
			return false;
	return true;
}

/* Gives `node` a child for each of `bytes`, which ascend. */
static void add_children(struct trie_builder *b, uint32_t node, const unsigned char *bytes,
			 size_t count)
{
	struct trie *trie = b->trie;

	extend(trie, b->end + BYTE_VALUES);
	while (trie->nodes.at[b->first_free].parent != TRIE_NONE)
		b->first_free++;

	size_t slot = b->first_free;

	if (count > 1 && slot + SEARCH_SLOTS < b->end)
		slot = b->end - SEARCH_SLOTS;
	while (!fits(trie, slot - bytes[0], bytes, count))
		slot++;

	size_t base = slot - bytes[0];

	trie->nodes.at[node].children = (uint32_t)base;
	for (size_t i = 0; i < count; i++)
		trie->nodes.at[base + bytes[i]].parent = node;
	b->end = MAX(b->end, base + bytes[count - 1] + 1);
}

/* Adds what is below `node`, to which the first `depth` bytes of all these keys lead. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_keys(struct trie_builder *b, uint32_t node, const struct trie_key *key,
		     const struct trie_key *end, size_t depth)
{
	unsigned char bytes[BYTE_VALUES];
	size_t count = 0;

	for (; key < end && key->text.len == depth; key++)
		b->trie->nodes.at[node].value = key->value;
	for (const struct trie_key *k = key; k < end; k++)
		if (!count || bytes[count - 1] != (unsigned char)k->text.ptr[depth])
			bytes[count++] = (unsigned char)k->text.ptr[depth];
	if (count)
		add_children(b, node, bytes, count);
	for (size_t i = 0; i < count; i++) {
		const struct trie_key *first = key;

		while (key < end && (unsigned char)key->text.ptr[depth] == bytes[i])
			key++;
		add_keys(b, b->trie->nodes.at[node].children + bytes[i], first, key, depth + 1);
	}
}

void trie_init(struct trie *trie, struct trie_key *keys, size_t count)
{
	/* The first slots stay free, so that a leaf's edges lead to no child. */
	struct trie_builder b = { trie, BYTE_VALUES, BYTE_VALUES };

	*trie = (struct trie){ 0 };
	extend(trie, BYTE_VALUES);
	if (count) {
		qsort(keys, count, sizeof(*keys), compare_keys);
		add_keys(&b, TRIE_ROOT, keys, keys + count, 0);
	}
	extend(trie, b.end + BYTE_VALUES);
	vec_trim(&trie->nodes);
}

void trie_release(struct trie *trie)
{
	vec_release(&trie->nodes);
}

uint32_t trie_walk(const struct trie *trie, struct slice text)
{
	uint32_t node = TRIE_ROOT;

	for (size_t i = 0; i < text.len; i++) {
		uint32_t child = trie->nodes.at[node].children + (unsigned char)text.ptr[i];

		if (trie->nodes.at[child].parent != node)
			return TRIE_NONE;
		node = child;
	}
	return node;
}
