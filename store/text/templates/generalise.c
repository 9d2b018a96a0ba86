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

void ballot_release(struct ballot *b)
{
	intern_release(&b->keys);
	vec_release(&b->values);
}

static uint32_t *entry(struct ballot *b, uint64_t key)
{
	uint32_t id = intern(&b->keys, hash_key(&key));

	if (id == b->values.len)
		vec_push(&b->values, 0);
	return &b->values.at[id];
}

static uint32_t value_of(const struct ballot *b, uint64_t key)
{
	uint32_t id = intern_find(&b->keys, hash_key(&key));

	return id < b->values.len ? b->values.at[id] : 0;
}

/* Neither 0 nor VARIES. */
static uint32_t field_hash(const struct outline *o, uint64_t i)
{
	return (uint32_t)(o->words[i].hash >> 33) + 1;
}

void ballot_cast(struct ballot *b, const struct outline *o)
{
	if (b->values.len >= KEYS_MAX || (*entry(b, o->form + VOTED))++)
		return;
	/* A wildcard stands for several words already, so one more makes the quorum. */
	if (o->wild)
		*entry(b, o->form + WORD_VOTES) += QUORUM - 1;
	word_each(i, o->open)
		++*entry(b, o->form - o->words[i].hash + WORD_VOTES);
	if (!o->values)
		return;

	uint64_t bare = outline_form_without(o, o->values);

	++*entry(b, bare + FIELD_VOTES);
	word_each(i, o->values) {
		uint32_t *value = entry(b, bare + FIELD_VALUE + i);

		*value = !*value || *value == field_hash(o, i) ? field_hash(o, i) : VARIES;
	}
}

struct word_votes {
	const struct ballot *earlier, *now;
};

static uint32_t votes(struct word_votes c, uint64_t key)
{
	return value_of(c.earlier, key) + value_of(c.now, key);
}

/* Fields often vary together, as a user and an account do, so they are counted together. */
static uint64_t varying_fields(struct word_votes c, const struct outline *o)
{
	uint64_t bare = outline_form_without(o, o->values);
	uint64_t varying = 0;

	if (!o->values || votes(c, bare + FIELD_VOTES) < QUORUM)
		return 0;
	word_each(i, o->values) {
		uint32_t earlier = value_of(c.earlier, bare + FIELD_VALUE + i);

		if (value_of(c.now, bare + FIELD_VALUE + i) == VARIES ||
		    (earlier && earlier != field_hash(o, i)))
			varying |= WORD_BIT(i);
	}
	return varying;
}

static uint64_t most_varying_word(struct word_votes c, const struct outline *o)
{
	uint32_t most = QUORUM - 1;
	uint64_t word = 0;

	word_each(i, o->open) {
		uint32_t n = votes(c, o->form - o->words[i].hash + WORD_VOTES);

		if (n > most && outline_may_mask(o, WORD_BIT(i))) {
			most = n;
			word = WORD_BIT(i);
		}
	}
	return word;
}

void ballot_generalise(const struct ballot *earlier, struct outline *outlines, size_t count)
{
	bool changed = true;

	for (int round = 0; changed && round < ROUNDS; round++) {
		AUTO(ballot_release) struct ballot now = { 0 };
		struct word_votes c = { earlier, &now };

		changed = false;
		for (size_t i = 0; i < count; i++)
			ballot_cast(&now, &outlines[i]);
		for (struct outline *o = outlines; o < outlines + count; o++) {
			uint64_t words = varying_fields(c, o);

			if (!words)
				words = most_varying_word(c, o);
			outline_mask(o, words);
			changed |= words != 0;
		}
	}
}
