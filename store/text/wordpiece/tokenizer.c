#include "text/wordpiece/tokenizer.h"

#include "text/short_key.h"
#include "text/wordpiece/words.h"

#define MEMO_BITS 12

/* How pieces are written: as ids, or as text with a space after each. */
enum word_form { FORM_IDS, FORM_TEXT, FORM_COUNT };

/* A word and what is written for it, in one cache line. */
struct memo {
	struct short_key key;
	struct {
		char bytes[47];
		uint8_t length;
	} output;
};

/*
 * A direct-mapped cache. A word gets its memo when it comes again, so the numbers that come once
 * touch only the tags, which fit in the processor's first cache.
 */
struct memos {
	struct memo at[1 << MEMO_BITS];
	uint16_t tags[1 << MEMO_BITS]; /* of the last word that came to each slot */
	/* Half of the words of a log are one character, which needs no hash. */
	struct sign_memo {
		char bytes[7];
		uint8_t length; /* 0 until it has come */
	} signs[UINT8_MAX + 1];
};

struct wordpiece {
	struct vocabulary *vocabulary;
	uint32_t special_ids[SPECIAL_COUNT];
	unsigned specials; /* a bit for each that is in the vocabulary */
	struct words words;
	struct memos *memos[FORM_COUNT]; /* made at first use */
};

struct wordpiece *wordpiece_new(struct vocabulary *vocabulary)
{
	struct wordpiece *t = NEW(struct wordpiece);

	t->vocabulary = vocabulary_ref(vocabulary);
	for (unsigned i = 0; i < SPECIAL_COUNT; i++) {
		t->special_ids[i] = vocabulary_find(vocabulary, special_tokens[i]);
		t->specials |= (unsigned)(t->special_ids[i] != PIECE_NONE) << i;
	}
	return t;
}

void wordpiece_free(struct wordpiece *tokenizer)
{
	if (!tokenizer)
		return;
	vocabulary_unref(tokenizer->vocabulary);
	words_release(&tokenizer->words);
	for (size_t i = 0; i < FORM_COUNT; i++)
		free(tokenizer->memos[i]);
	free(tokenizer);
}

static struct memos *memos_new(void)
{
	struct memos *memos = aligned_alloc(sizeof(struct memo), sizeof(*memos));

	if (!memos)
		out_of_memory();
	return memset(memos, 0, sizeof(*memos));
}

static void add_pieces(const struct wordpiece *t, enum word_form form, const uint32_t *ids,
		       size_t count, struct buf *out)
{
	if (form == FORM_IDS)
		buf_add(out, (struct slice){ (const char *)ids, count * sizeof(*ids) });
	else
		vocabulary_spell(t->vocabulary, ids, count, out);
}

static void cut_word(const struct wordpiece *t, enum word_form form, struct slice word,
		     struct buf *out)
{
	uint32_t ids[WORD_MAX_CHARACTERS];

	add_pieces(t, form, ids, vocabulary_cut(t->vocabulary, word, ids), out);
}

static void remember(struct memo *memo, struct short_key key, struct slice output)
{
	if (output.len > sizeof(memo->output.bytes))
		return;
	memo->key = key;
	memo->output.length = (uint8_t)output.len;
	memcpy(memo->output.bytes, output.ptr, output.len);
}

static inline void add_short_word(const struct wordpiece *t, enum word_form form, struct slice word,
				  struct buf *out)
{
	struct short_key key = short_key_of(word);
	uint64_t hash = short_key_hash(key);
	size_t slot = hash >> (64 - MEMO_BITS), start = out->len;
	uint16_t tag = (uint16_t)(hash >> (48 - MEMO_BITS));
	struct memos *memos = t->memos[form];
	struct memo *memo = &memos->at[slot];

	if (memos->tags[slot] != tag) {
		memos->tags[slot] = tag;
		cut_word(t, form, word, out);
	} else if (memo->key.low == key.low && memo->key.high == key.high) {
		memcpy(buf_room(out, sizeof(memo->output)), &memo->output, sizeof(memo->output));
		out->len += memo->output.length;
	} else {
		cut_word(t, form, word, out);
		remember(memo, key, slice_from(buf_slice(out), start));
	}
}

static inline void add_sign(const struct wordpiece *t, enum word_form form, struct slice word,
			    struct buf *out)
{
	struct sign_memo *memo = &t->memos[form]->signs[(unsigned char)*word.ptr];
	size_t start = out->len;

	if (memo->length) {
		memcpy(buf_room(out, sizeof(*memo)), memo, sizeof(*memo));
		out->len = start + memo->length;
		return;
	}
	cut_word(t, form, word, out);
	if (out->len - start <= sizeof(memo->bytes)) {
		memo->length = (uint8_t)(out->len - start);
		memcpy(memo->bytes, out->at + start, memo->length);
	}
}

static void add_words(struct wordpiece *t, enum word_form form, struct slice text, struct buf *out)
{
	words_start(&t->words, text);
	for (struct slice word; words_next(&t->words, &word);)
		if (word.len == 1)
			add_sign(t, form, word, out);
		else if (word.len <= SHORT_KEY_BYTES)
			add_short_word(t, form, word, out);
		else
			cut_word(t, form, word, out);
}

static void tokenize(struct wordpiece *t, enum word_form form, struct slice text, struct buf *out)
{
	if (!t->memos[form])
		t->memos[form] = memos_new();
	while (text.len) {
		struct slice before;
		int special = special_cut(&text, t->specials, &before);

		add_words(t, form, before, out);
		if (special >= 0)
			add_pieces(t, form, &t->special_ids[special], 1, out);
	}
}

void wordpiece_ids(struct wordpiece *tokenizer, struct slice text, struct piece_ids *out)
{
	const size_t size = sizeof(*out->at);
	struct buf bytes = { (char *)out->at, out->len * size, out->cap * size };

	tokenize(tokenizer, FORM_IDS, text, &bytes);
	*out = (struct piece_ids){ (void *)bytes.at, bytes.len / size, bytes.cap / size };
}

void wordpiece_text(struct wordpiece *tokenizer, struct slice text, struct buf *out)
{
	size_t start = out->len;

	tokenize(tokenizer, FORM_TEXT, text, out);
	if (out->len > start)
		out->len--;
}
