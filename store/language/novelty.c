#include "language/novelty.h"

void novelty_release(struct novelty *n)
{
	intern_release(&n->pairs);
	intern_release(&n->wordings);
	tokens_release(&n->tokens);
}

/* Pair 0 is the start and the first word, and the last is the last word and the end. */
static uint64_t pair_hash(const struct tokens *tokens, size_t pair)
{
	return slice_hash(pair < tokens_count(tokens) ? tokens_at(tokens, pair) : S(""),
			  pair ? slice_hash(tokens_at(tokens, pair - 1), 0) : 0);
}

static struct slice bytes_of(const uint64_t *hash)
{
	return (struct slice){ (const char *)hash, sizeof(*hash) };
}

void novelty_learn(struct novelty *n, struct slice template)
{
	tokenize(&n->tokens, template);
	for (size_t i = 0; i <= tokens_count(&n->tokens); i++)
		intern(&n->pairs, bytes_of(&(uint64_t){ pair_hash(&n->tokens, i) }));
}

double novelty_of(struct novelty *n, struct slice template)
{
	double unknown = 0;

	tokenize(&n->tokens, template);
	for (size_t i = 0; i <= tokens_count(&n->tokens); i++)
		unknown +=
			intern_find(&n->pairs, bytes_of(&(uint64_t){ pair_hash(&n->tokens, i) })) ==
			INTERN_NONE;
	return unknown / (double)(tokens_count(&n->tokens) + 1);
}

uint32_t novelty_wording(struct novelty *n, struct slice template)
{
	uint64_t hash = 0;

	tokenize(&n->tokens, template);
	for (size_t i = 0; i < tokens_count(&n->tokens); i++)
		hash = slice_hash(tokens_at(&n->tokens, i), hash);
	return intern(&n->wordings, bytes_of(&hash));
}
