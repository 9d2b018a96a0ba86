/* The trainer's first step: byte-pair encoding, which joins the commonest neighbours. */
#include "base/heap.h"
#include "text/wordpiece/training.h"

#define NOWHERE UINT32_MAX
#define MIN_COUNT 2
/* Text without patterns would otherwise make pairs for as long as there is memory. */
#define MAX_PAIRS 500000

/* One character of one word. The first character of a piece stands for it. */
struct word_cell {
	uint32_t piece; /* PIECE_NONE inside a piece */
	uint32_t word;
	uint8_t back, ahead; /* the distance to the neighbouring pieces; 0 at the word's ends */
};

/* Where a pair stood at some time. */
struct pair_place {
	uint32_t cell, next;
};

struct piece_pair {
	uint64_t count;
	uint64_t queued; /* the count by which the queue orders it */
	uint32_t left, right;
	uint32_t places;
};

struct grower {
	struct interner *pieces;
	const struct counted_words *words;
	VEC(struct word_cell) cells;
	VEC(struct pair_place) places;
	struct interner pair_ids;
	struct piece_pair *pairs; /* room for MAX_PAIRS; the queue points into it */
	size_t queued_count;      /* the pairs from here on are new */
	struct heap queue;
	struct buf scratch;
};

static void grower_release(struct grower *g)
{
	vec_release(&g->cells);
	vec_release(&g->places);
	intern_release(&g->pair_ids);
	free(g->pairs);
	heap_release(&g->queue);
	buf_release(&g->scratch);
}

static bool is_commoner(const void *left, const void *right)
{
	const struct piece_pair *a = left, *b = right;

	return a->queued != b->queued ? a->queued > b->queued : a < b;
}

/* The pair that starts at a cell, or NULL if there is no room for it. */
static struct piece_pair *pair_at(struct grower *g, uint32_t at)
{
	const struct word_cell *cell = &g->cells.at[at];
	uint32_t both[] = { cell->piece, cell[cell->ahead].piece };
	struct slice key = { (const char *)both, sizeof(both) };
	uint32_t known = intern_count(&g->pair_ids);
	uint32_t id =
		known < MAX_PAIRS ? intern(&g->pair_ids, key) : intern_find(&g->pair_ids, key);

	if (id == known)
		g->pairs[id] =
			(struct piece_pair){ .left = both[0], .right = both[1], .places = NOWHERE };
	return id == INTERN_NONE ? NULL : &g->pairs[id];
}

static uint64_t weight_at(const struct grower *g, uint32_t at)
{
	return g->words->at[g->cells.at[at].word].count;
}

static void count_pair(struct grower *g, uint32_t at)
{
	struct piece_pair *pair = pair_at(g, at);

	if (!pair)
		return;
	pair->count += weight_at(g, at);
	vec_push(&g->places, (struct pair_place){ at, pair->places });
	pair->places = (uint32_t)g->places.len - 1;
}

static void discount_pair(struct grower *g, uint32_t at)
{
	struct piece_pair *pair = pair_at(g, at);

	if (pair)
		pair->count -= weight_at(g, at);
}

static void add_word(struct grower *g, uint32_t word)
{
	struct slice rest = g->words->at[word].text;

	for (bool continues = false; rest.len; continues = true) {
		struct slice text = take_character_piece(&rest, continues, &g->scratch);

		vec_push(&g->cells, (struct word_cell){ intern_find(g->pieces, text), word,
							continues, rest.len > 0 });
		if (continues)
			count_pair(g, (uint32_t)g->cells.len - 2);
	}
}

static void queue_new_pairs(struct grower *g)
{
	for (; g->queued_count < intern_count(&g->pair_ids); g->queued_count++) {
		struct piece_pair *pair = &g->pairs[g->queued_count];

		pair->queued = pair->count;
		if (pair->count >= MIN_COUNT)
			heap_push(&g->queue, pair);
	}
}

/* Takes the commonest pair, or NULL. A count that fell is noticed when it reaches the top. */
static struct piece_pair *take_commonest(struct grower *g)
{
	struct piece_pair *top;

	queue_new_pairs(g);
	while ((top = heap_top(&g->queue)) && top->queued != top->count) {
		top->queued = top->count;
		heap_top_changed(&g->queue);
	}
	return top && top->count >= MIN_COUNT ? heap_pop(&g->queue) : NULL;
}

/* Makes one piece of the two that start at a cell. */
static void join_at(struct grower *g, uint32_t at, uint32_t joined)
{
	struct word_cell *left = &g->cells.at[at], *right = left + left->ahead;

	if (left->back)
		discount_pair(g, at - left->back);
	if (right->ahead)
		discount_pair(g, at + left->ahead);
	discount_pair(g, at);
	left->piece = joined;
	right->piece = PIECE_NONE;
	left->ahead = right->ahead ? left->ahead + right->ahead : 0;
	if (left->back)
		count_pair(g, at - left->back);
	if (left->ahead) {
		left[left->ahead].back = left->ahead;
		count_pair(g, at);
	}
}

static void join_pair(struct grower *g, const struct piece_pair *pair)
{
	buf_set(&g->scratch, intern_text(g->pieces, pair->left));
	buf_add(&g->scratch,
		slice_from(intern_text(g->pieces, pair->right), S(PIECE_CONTINUES).len));

	uint32_t joined = intern(g->pieces, buf_slice(&g->scratch));

	for (uint32_t place = pair->places; place != NOWHERE; place = g->places.at[place].next) {
		uint32_t at = g->places.at[place].cell;
		const struct word_cell *cell = &g->cells.at[at];

		if (cell->piece == pair->left && cell->ahead &&
		    cell[cell->ahead].piece == pair->right)
			join_at(g, at, joined);
	}
}

void pieces_grow(struct interner *pieces, const struct counted_words *words, size_t limit)
{
	AUTO(grower_release)
	struct grower g = { .pieces = pieces, .words = words, .queue.before = is_commoner };
	const struct piece_pair *pair;

	g.pairs = xrealloc(NULL, MAX_PAIRS, sizeof(*g.pairs));
	for (uint32_t word = 0; word < words->len; word++)
		add_word(&g, word);
	while (intern_count(pieces) < limit && (pair = take_commonest(&g)))
		join_pair(&g, pair);
}
