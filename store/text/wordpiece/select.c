/*
 * Byte-pair encoding leaves many pieces that were only steps towards longer ones. So the words are
 * cut as the tokenizer will cut them, and the pieces that save least go, a few in each round.
 */
#include "text/wordpiece/training.h"
#include "text/wordpiece/trie.h"

/* A round drops this part of the surplus, or of the wanted size if that is more. */
#define SURPLUS_PARTS 3
#define SIZE_PARTS 50

struct selector {
	const struct interner *pieces;
	size_t fixed;
	VEC(uint32_t) kept; /* ids */
	uint64_t *savings;  /* by id: how many more pieces the text would need without it */
	struct trie trie;
	uint32_t continuation;
};

static void selector_release(struct selector *s)
{
	vec_release(&s->kept);
	free(s->savings);
	trie_release(&s->trie);
}

static void index_kept(struct selector *s)
{
	AUTO_FREE VEC(struct trie_key) keys = { 0 };

	vec_each(id, &s->kept)
		vec_push(&keys, (struct trie_key){ intern_text(s->pieces, *id), *id });
	trie_release(&s->trie);
	trie_init(&s->trie, keys.at, keys.len);
	s->continuation = trie_walk(&s->trie, S(PIECE_CONTINUES));
}

/* Takes the piece at `*at` in a word: the longest that is not `banned`. */
static uint32_t take_piece(const struct selector *s, struct slice word, size_t *at, uint32_t banned)
{
	uint32_t node = *at ? s->continuation : TRIE_ROOT, id;
	struct slice rest = slice_from(word, *at);
	size_t length = trie_longest(&s->trie, node, rest, &id);

	if (id == banned)
		length = trie_longest(&s->trie, node, slice_head(rest, length - 1), &id);
	*at += length;
	return id;
}

/* Credits each piece of a word with what the word would cost more without it. */
static void credit_pieces(struct selector *s, const struct counted_word *word)
{
	/* For each byte where a piece starts, and the end: how many come before it, plus one. */
	uint8_t ranks[WORD_MAX_BYTES + 1];
	uint32_t ids[WORD_MAX_CHARACTERS];
	size_t starts[WORD_MAX_CHARACTERS], count = 0;

	memset(ranks, 0, word->text.len + 1);
	for (size_t at = 0; at < word->text.len; count++) {
		starts[count] = at;
		ids[count] = take_piece(s, word->text, &at, PIECE_NONE);
		ranks[at] = (uint8_t)(count + 2);
	}
	for (size_t i = 0; i < count; i++) {
		size_t at = starts[i], rank = i + 1;

		if (ids[i] < s->fixed)
			continue;
		/* The detour ends where it meets the usual cut. */
		do {
			take_piece(s, word->text, &at, ids[i]);
			rank++;
		} while (!ranks[at]);
		if (rank > ranks[at])
			s->savings[ids[i]] += (rank - ranks[at]) * word->count;
	}
}

static int compare_savings(const void *left, const void *right, void *context)
{
	const uint64_t *savings = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return savings[a] != savings[b] ? COMPARE(savings[b], savings[a]) : COMPARE(a, b);
}

/* Sorts the pieces that may go, the most useful first. */
static void rank_kept(struct selector *s, const struct counted_words *words)
{
	index_kept(s);
	memset(s->savings, 0, intern_count(s->pieces) * sizeof(*s->savings));
	vec_each(word, words)
		credit_pieces(s, word);
	qsort_r(s->kept.at + s->fixed, s->kept.len - s->fixed, sizeof(*s->kept.at), compare_savings,
		s->savings);
}

void pieces_select(const struct interner *pieces, const struct counted_words *words, size_t fixed,
		   size_t size, struct buf *out)
{
	AUTO(selector_release) struct selector s = { .pieces = pieces, .fixed = fixed };

	s.savings = xcalloc(intern_count(pieces), sizeof(*s.savings));
	for (uint32_t id = 0; id < intern_count(pieces); id++)
		vec_push(&s.kept, id);
	while (s.kept.len > size) {
		size_t surplus = s.kept.len - size;
		size_t step = MAX(surplus / SURPLUS_PARTS, size / SIZE_PARTS + 1);

		rank_kept(&s, words);
		s.kept.len -= MIN(step, surplus);
	}
	vec_each(id, &s.kept) {
		buf_add(out, intern_text(pieces, *id));
		buf_addc(out, '\n');
	}
}
