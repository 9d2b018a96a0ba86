#include "text/templates/generalise.h"

/* Two words in one place are often opposites; three are mostly names. */
#define QUORUM 3
#define ROUNDS 4
#define KEYS_MAX 500000
#define VARIES UINT32_MAX

/* What is kept under a form's hash, by the number added to it. */
enum topic {
	VOTED,       /* whether it has voted */
	WORD_VOTES,  /* the forms that have a word for one of its wildcards */
	FIELD_VOTES, /* the forms that have values in its fields */
	FIELD_VALUE, /* and up, for each field: a hash of its only value, or VARIES */
};

void generaliser_release(struct generaliser *g)
{
	intern_release(&g->keys);
	vec_release(&g->values);
}

static uint32_t *entry(struct generaliser *g, uint64_t key)
{
	uint32_t id = intern(&g->keys, hash_key(&key));

	if (id == g->values.len)
		vec_push(&g->values, 0);
	return &g->values.at[id];
}

static uint32_t value_of(const struct generaliser *g, uint64_t key)
{
	uint32_t id = intern_find(&g->keys, hash_key(&key));

	return id < g->values.len ? g->values.at[id] : 0;
}

/* Neither 0 nor VARIES. */
static uint32_t field_hash(const struct template_words *w, uint64_t i)
{
	return (uint32_t)(w->words[i].hash >> 33) + 1;
}

void generaliser_add(struct generaliser *g, const struct template_words *w)
{
	if (g->values.len >= KEYS_MAX || (*entry(g, w->form + VOTED))++)
		return;
	/* A wildcard stands for several words already, so one more makes the quorum. */
	if (w->wild)
		*entry(g, w->form + WORD_VOTES) += QUORUM - 1;
	word_each(i, w->open)
		++*entry(g, w->form - w->words[i].hash + WORD_VOTES);
	if (!w->values)
		return;

	uint64_t bare = template_words_form_without(w, w->values);

	++*entry(g, bare + FIELD_VOTES);
	word_each(i, w->values) {
		uint32_t *value = entry(g, bare + FIELD_VALUE + i);

		*value = !*value || *value == field_hash(w, i) ? field_hash(w, i) : VARIES;
	}
}

struct word_votes {
	const struct generaliser *earlier, *now;
};

static uint32_t votes(struct word_votes c, uint64_t key)
{
	return value_of(c.earlier, key) + value_of(c.now, key);
}

/* Fields often vary together, as a user and an account do, so they are counted together. */
static uint64_t varying_fields(struct word_votes c, const struct template_words *w)
{
	uint64_t bare = template_words_form_without(w, w->values);
	uint64_t varying = 0;

	if (!w->values || votes(c, bare + FIELD_VOTES) < QUORUM)
		return 0;
	word_each(i, w->values) {
		uint32_t earlier = value_of(c.earlier, bare + FIELD_VALUE + i);

		if (value_of(c.now, bare + FIELD_VALUE + i) == VARIES ||
		    (earlier && earlier != field_hash(w, i)))
			varying |= WORD_BIT(i);
	}
	return varying;
}

static uint64_t most_varying_word(struct word_votes c, const struct template_words *w)
{
	uint32_t most = QUORUM - 1;
	uint64_t word = 0;

	word_each(i, w->open) {
		uint32_t n = votes(c, w->form - w->words[i].hash + WORD_VOTES);

		if (n > most && template_words_may_mask(w, WORD_BIT(i))) {
			most = n;
			word = WORD_BIT(i);
		}
	}
	return word;
}

void generaliser_mask(const struct generaliser *earlier, struct template_words *shapes,
		      size_t count)
{
	bool changed = true;

	for (int round = 0; changed && round < ROUNDS; round++) {
		AUTO(generaliser_release) struct generaliser now = { 0 };
		struct word_votes c = { earlier, &now };

		changed = false;
		for (size_t i = 0; i < count; i++)
			generaliser_add(&now, &shapes[i]);
		for (struct template_words *w = shapes; w < shapes + count; w++) {
			uint64_t words = varying_fields(c, w);

			if (!words)
				words = most_varying_word(c, w);
			template_words_mask(w, words);
			changed |= words != 0;
		}
	}
}
