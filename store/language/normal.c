/* Witten-Bell interpolation of trigrams, bigrams, single symbols and an even guess. */
#include "language/normal.h"

#include <math.h>

#include "base/wire.h"

/*
 * A mean over all pieces lets a familiar preamble hide the news; a sum favours long lines. So the
 * most surprising few count. Their number was chosen on the logs of test_anomalies.py: with 16,
 * Thunderbird's F1 falls to 0.65, as an unmarked message of the same fault outranks the alert.
 */
enum { ORDERS = 3, TELLING_SYMBOLS = 32 };

struct gram {
	float count;
	float followers, kinds; /* how many symbols came after it, and how many different ones */
};

struct normal {
	struct shared shared;
	double even_guess;
	struct interner keys; /* n-grams of every order, as bytes; no symbol is 0 */
	VEC(struct gram) grams;
	struct counts wordings; /* in order */
};

static void normal_free(void *object)
{
	struct normal *normal = object;

	intern_release(&normal->keys);
	vec_release(&normal->grams);
	vec_release(&normal->wordings);
	free(normal);
}

static struct slice key_of(const uint64_t *symbols)
{
	return (struct slice){ (const char *)symbols, sizeof(*symbols) };
}

/* Valid until the next call. */
static struct gram *gram_entered(struct normal *normal, uint64_t symbols)
{
	uint32_t id = intern(&normal->keys, key_of(&symbols));

	if (id == normal->grams.len)
		vec_push(&normal->grams, (struct gram){ 0 });
	return &normal->grams.at[id];
}

static struct gram gram_found(const struct normal *normal, uint64_t symbols)
{
	uint32_t id = intern_find(&normal->keys, key_of(&symbols));

	return id == INTERN_NONE ? (struct gram){ 0 } : normal->grams.at[id];
}

static void add_trigram(struct normal *normal, uint64_t trigram, float count)
{
	for (unsigned order = 1; order <= ORDERS; order++) {
		uint64_t symbols = gram_tail(trigram, order);
		struct gram *gram = gram_entered(normal, symbols);
		bool is_new = gram->count == 0;

		gram->count += count;
		gram = gram_entered(normal, symbols >> SYMBOL_BITS);
		gram->followers += count;
		gram->kinds += is_new ? 1 : 0;
	}
}

static bool is_trigram(uint64_t symbols, uint64_t pieces)
{
	for (int i = 0; i < ORDERS; i++, symbols >>= SYMBOL_BITS)
		if (!(symbols & SYMBOL_MASK) ||
		    (symbols & SYMBOL_MASK) >= pieces + SYMBOL_FIRST_PIECE)
			return false;
	return !symbols;
}

static bool get_counts(struct wire *in, struct counts *out)
{
	uint64_t left = get_uint(in);
	uint64_t key = 0;

	if (left > MOST_COUNTS)
		return false;
	while (left--) {
		uint64_t step = get_uint(in);
		uint64_t lines = get_uint(in);

		if (!step || !lines || __builtin_add_overflow(key, step, &key))
			return false;
		vec_push(out, (struct key_count){ key, lines });
	}
	return !in->bad;
}

static bool decode(struct normal *normal, struct wire in)
{
	AUTO_FREE struct counts trigrams = { 0 };
	uint64_t pieces = get_uint(&in);

	if (!pieces || pieces > VOCABULARY_MAX_PIECES || !get_counts(&in, &trigrams) ||
	    !get_counts(&in, &normal->wordings) || in.in.len)
		return false;
	normal->even_guess = 1 / (double)(pieces + 1);
	vec_each(trigram, &trigrams) {
		if (!is_trigram(trigram->key, pieces))
			return false;
		add_trigram(normal, trigram->key, (float)trigram->lines);
	}
	return true;
}

int normal_load(struct slice blob, struct normal **out, struct error *err)
{
	AUTO_DROP struct normal *normal = NEW(struct normal);

	shared_init(&normal->shared, normal_free);
	if (!decode(normal, (struct wire){ blob }))
		return error_set(err, EIO,
				 "the model of normal lines is damaged; run tallyfs learn again");
	*out = TAKE(normal);
	return 0;
}

size_t normal_cost(const struct normal *normal)
{
	return sizeof(*normal) + normal->keys.text.cap +
	       normal->keys.slot_count * sizeof(uint64_t) +
	       normal->wordings.cap * sizeof(struct key_count) +
	       normal->grams.cap * (sizeof(struct gram) + sizeof(uint32_t));
}

struct symbols symbols_open(const struct vocabulary *vocabulary)
{
	return (struct symbols){ wordpiece_new((struct vocabulary *)vocabulary) };
}

void symbols_release(struct symbols *symbols)
{
	wordpiece_free_p(&symbols->tokenizer);
	vec_release(&symbols->ids);
}

void symbols_read(struct symbols *symbols, struct slice wording)
{
	symbols->ids.len = 0;
	wordpiece_ids(symbols->tokenizer, wording, &symbols->ids);
	vec_each(id, &symbols->ids)
		*id += SYMBOL_FIRST_PIECE;
	vec_push(&symbols->ids, SYMBOL_EDGE);
}

static double probability(const struct normal *normal, uint64_t trigram)
{
	double p = normal->even_guess;

	for (unsigned order = 1; order <= ORDERS; order++) {
		uint64_t symbols = gram_tail(trigram, order);
		struct gram before = gram_found(normal, symbols >> SYMBOL_BITS);

		if (before.kinds == 0)
			break;
		p = (gram_found(normal, symbols).count + before.kinds * p) /
		    ((double)before.followers + before.kinds);
	}
	return MIN(p, 1);
}

static double surprise_of_symbols(const struct normal *normal, const struct symbols *symbols)
{
	double least[TELLING_SYMBOLS]; /* the lowest probabilities, rising */
	uint64_t trigram = TRIGRAM_START;
	double bits = 0;

	for (size_t i = 0; i < TELLING_SYMBOLS; i++)
		least[i] = 1;
	vec_each(symbol, &symbols->ids) {
		trigram = trigram_next(trigram, *symbol);

		double p = probability(normal, trigram);
		size_t at = TELLING_SYMBOLS - 1;

		if (p >= least[at])
			continue;
		for (; at && least[at - 1] > p; at--)
			least[at] = least[at - 1];
		least[at] = p;
	}
	for (size_t i = 0; i < TELLING_SYMBOLS; i++)
		bits -= log2(least[i]);
	return bits / TELLING_SYMBOLS;
}

double normal_surprise(const struct normal *normal, struct symbols *symbols, struct slice wording)
{
	const struct counts *known = &normal->wordings;
	uint64_t hash = wording_hash(wording);
	size_t at = partition_point(i, known->len, known->at[i].key < hash);
	uint64_t seen = at < known->len && known->at[at].key == hash ? known->at[at].lines : 0;

	/* Trigrams alone find a long line surprising however often it comes. */
	symbols_read(symbols, wording);
	return surprise_of_symbols(normal, symbols) / (1 + log2(1 + (double)seen));
}
