#include <stdio.h>

#include "text/wordpiece/tokenizer.h"
#include "text/wordpiece/trainer.h"
#include "text/wordpiece/words.h"
#include "unit.h"

#define SPECIALS "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n"

static struct error err;

struct example {
	const char *text, *expected;
};

static struct vocabulary *parse(struct slice text)
{
	struct vocabulary *vocabulary = NULL;

	must(vocabulary_parse(text, "v.txt", &vocabulary, &err));
	return vocabulary;
}

static void add_words(struct slice text, struct buf *out)
{
	AUTO_WORDS words = { 0 };
	size_t start = out->len;

	words_start(&words, text);
	for (struct slice word; words_next(&words, &word);)
		buf_printf(out, "%s%.*s", out->len > start ? " " : "", FMT(word));
}

static void assert_pieces(struct vocabulary *vocabulary, struct slice text, const char *expected)
{
	AUTO_WORDPIECE *tokenizer = wordpiece_new(vocabulary);
	AUTO_BUF out = { 0 };

	wordpiece_text(tokenizer, text, &out);
	assert_text(buf_slice(&out), slice_of(expected));
}

static void add_random(struct buf *out, const char *alphabet, size_t length)
{
	while (length--)
		buf_addc(out, alphabet[unit_random(strlen(alphabet))]);
}

START_TEST(ids_are_line_numbers)
{
	AUTO_VOCABULARY *v = parse(S("\xef\xbb\xbf[UNK]\r\nab\r\n\r\n##c \u3000\n x\nab"));
	AUTO_VOCABULARY *again = parse(vocabulary_text(v));

	assert_text(vocabulary_text(v), S("[UNK]\nab\n\n##c\n x\nab\n"));
	assert_text(vocabulary_text(again), vocabulary_text(v));
	ck_assert_uint_eq(vocabulary_size(v), 6);
	ck_assert_uint_eq(vocabulary_unknown(v), 0);
	ck_assert_uint_eq(vocabulary_find(v, S("##c")), 3);
	ck_assert_uint_eq(vocabulary_find(v, S("ab")), 5);
	ck_assert_uint_eq(vocabulary_find(v, S("a")), PIECE_NONE);
	ck_assert_uint_eq(vocabulary_find(v, S("x")), PIECE_NONE);
	ck_assert_uint_eq(vocabulary_find(v, S("")), PIECE_NONE);
	assert_text(vocabulary_piece(v, 1), S("ab"));
}

static const struct example refused[] = {
	{ "", "v.txt: the vocabulary has no line [UNK]" },
	{ "[unk]\n [UNK]\n[UNK]\t7\n", "v.txt: the vocabulary has no line [UNK]" },
	{ "[UNK]\n\ncaf\xe9\n", "v.txt:3: the vocabulary is not in UTF-8" },
	{ "[UNK]\n\xed\xa0\x80", "v.txt:2: the vocabulary is not in UTF-8" },
	{ "\xff\xfe[", "v.txt:1: the vocabulary is in UTF-16" },
};

START_TEST(bad_vocabularies_are_refused)
{
	struct vocabulary *v = NULL;

	ck_assert_int_eq(vocabulary_parse(slice_of(refused[_i].text), "v.txt", &v, &err), -EINVAL);
	ck_assert_ptr_null(v);
	ck_assert_msg(strstr(err.text, refused[_i].expected), "%s", err.text);
}

static const struct example word_examples[] = {
	{ "  Node_07:\tDOWN\r(x=1.5) ", "node _ 07 : down ( x = 1 . 5 )" },
	{ "li\x01n\x7fk\v\f\u200b\u00ad\ufffd\ue000s", "links" },
	{ "li\xffn\xe2\x82k\xc0\x80s\xf0\x9f", "links" },
	{ "a\u00a0z\u2028y\u3000x", "a z y x" },
	{ "D\u00c9J\u00c0 vue\u0301 \u0130 \u03a3\u03a3", "deja vue i \u03c3\u03c3" },
	{ "x\u78c1\u76d8y\uf900", "x \u78c1 \u76d8 y \u8c48" },
	{ "\u00abx\u00bby\u2014z\u20ac\u2260", "\u00ab x \u00bb y \u2014 z\u20ac =" },
	{ "\ud55c", "\u1112\u1161\u11ab" },
	/* Marks that stay are put in order, but not across a character that has no class. */
	{ "x\U0001d16d\u0301\U0001d165", "x\U0001d165\U0001d16d" },
	{ "x\U0001d16d\u034f\U0001d165", "x\U0001d16d\U0001d165" },
	/* Punctuation and marks are those of an old Unicode, and cases those of a new one. */
	{ "x\u2e43y\u07fdz\u166d\u1c89\U00011938", "x\u2e43y\u07fdz \u166d \u1c8a\U00011938" },
};

START_TEST(text_becomes_words)
{
	/* The second time, the characters are remembered. */
	for (int round = 0; round < 2; round++) {
		AUTO_BUF out = { 0 };

		add_words(slice_of(word_examples[_i].text), &out);
		assert_text(buf_slice(&out), slice_of(word_examples[_i].expected));
	}
}

START_TEST(the_longest_piece_is_taken)
{
	AUTO_VOCABULARY *v = parse(S("[UNK]\n[SEP]\nun\nunmount\n##m\n##ed\n##e\n[\n]\nsep\n#\n"));
	AUTO_VOCABULARY *whole = parse(S("[UNK]\nun\n"));

	assert_pieces(v, S("Unmounted unmed"), "unmount ##ed un ##m ##ed");
	assert_pieces(v, S("unmoun ed u\0n"), "[UNK] [UNK] un");
	assert_pieces(v, S("un[SEP]un[[UNK][sep]"), "un [SEP] un [ [UNK] [ sep ]");
	assert_pieces(v, S("[MASK] ##ed [SEP"), "[ [UNK] ] # # [UNK] [ sep");
	assert_pieces(v, S(" \t"), "");
	assert_pieces(whole, S("un unun"), "un [UNK]");
}

START_TEST(a_word_has_at_most_100_characters)
{
	AUTO_VOCABULARY *v = parse(S("[UNK]\n\u0436\n##\u0436\n"));
	AUTO_WORDPIECE *tokenizer = wordpiece_new(v);
	AUTO_FREE struct piece_ids ids = { 0 };
	AUTO_BUF text = { 0 };

	for (size_t length = 1; length < 300; length++) {
		buf_adds(&text, "\u0416");
		ids.len = 0;
		wordpiece_ids(tokenizer, buf_slice(&text), &ids);
		ck_assert_uint_eq(ids.len, length <= 100 ? length : 1);
		ck_assert_uint_eq(ids.at[0], length <= 100);
	}
}

/* The id of the longest piece at the start of `rest`, by looking at every piece. */
static uint32_t take_slowly(const struct vocabulary *v, struct slice *rest, bool continues)
{
	uint32_t best = PIECE_NONE;
	size_t length = 1;

	for (uint32_t id = 0; id < vocabulary_size(v); id++) {
		struct slice piece = vocabulary_piece(v, id);

		if (slice_skip(&piece, S("##")) == continues && piece.len >= length &&
		    slice_starts(*rest, piece)) {
			best = id;
			length = piece.len;
		}
	}
	*rest = slice_from(*rest, length);
	return best;
}

static void cut_slowly(const struct vocabulary *v, struct slice word, struct piece_ids *out)
{
	size_t start = out->len;

	for (struct slice rest = word; rest.len;) {
		vec_push(out, take_slowly(v, &rest, out->len > start));
		if (*vec_last(out) == PIECE_NONE || word.len > 100) {
			out->len = start;
			vec_push(out, vocabulary_unknown(v));
			return;
		}
	}
}

static void tokenize_slowly(const struct vocabulary *v, struct slice text, struct piece_ids *out)
{
	AUTO_BUF spaced = { 0 };

	for (size_t i = 0; i < text.len; i++)
		if (text.ptr[i] == '-')
			buf_adds(&spaced, " - ");
		else if (text.ptr[i] != '\x01')
			buf_addc(&spaced, to_lower(text.ptr[i]));
	for (struct slice rest = buf_slice(&spaced), word; slice_next(&rest, ' ', &word);)
		cut_slowly(v, word, out);
}

static struct vocabulary *random_vocabulary(void)
{
	AUTO_BUF text = { 0 };

	buf_adds(&text, "-\n[UNK]\na\nb\n##a\n##b\n##0\n");
	for (int i = 0; i < 60; i++) {
		buf_adds(&text, unit_random(2) ? "##" : "");
		add_random(&text, "ab0", 1 + unit_random(5));
		buf_addc(&text, '\n');
	}
	return parse(buf_slice(&text));
}

START_TEST(random_text_is_cut_as_by_brute_force)
{
	static const char *const alphabets[] = { "aAb0- ", "aaaabbbb0000AB \x01", "ab", "a   z" };
	AUTO_VOCABULARY *v = random_vocabulary();
	AUTO_WORDPIECE *tokenizer = wordpiece_new(v);

	for (int i = 0; i < 1000; i++) {
		AUTO_FREE struct piece_ids ids = { 0 }, expected = { 0 };
		AUTO_BUF text = { 0 }, pieces = { 0 }, joined = { 0 };

		for (int part = 0; part < 3; part++)
			add_random(&text, alphabets[unit_random(4)], unit_random(110));
		tokenize_slowly(v, buf_slice(&text), &expected);
		wordpiece_ids(tokenizer, buf_slice(&text), &ids);
		ck_assert_uint_eq(ids.len, expected.len);
		ck_assert(!ids.len || !memcmp(ids.at, expected.at, ids.len * sizeof(*ids.at)));
		vec_each(id, &expected)
			buf_printf(&joined, "%s%.*s", joined.len ? " " : "",
				   FMT(vocabulary_piece(v, *id)));
		wordpiece_text(tokenizer, buf_slice(&text), &pieces);
		assert_text(buf_slice(&pieces), buf_slice(&joined));
	}
}

static struct vocabulary *finish(struct trainer *trainer, size_t size)
{
	struct vocabulary *vocabulary = NULL;

	must(trainer_finish(trainer, size, &vocabulary, &err));
	ck_assert_uint_le(vocabulary_size(vocabulary), size);
	ck_assert(slice_starts(vocabulary_text(vocabulary), S(SPECIALS)));
	for (uint32_t id = 0; id < vocabulary_size(vocabulary); id++)
		if (vocabulary_find(vocabulary, vocabulary_piece(vocabulary, id)) != id)
			ck_abort_msg("piece %u is there twice", id);
	return vocabulary;
}

static struct vocabulary *train(struct slice text, uint64_t weight, size_t size)
{
	AUTO_TRAINER *trainer = trainer_new();

	trainer_add(trainer, text, weight);
	return finish(trainer, size);
}

START_TEST(what_repeats_becomes_a_piece)
{
	AUTO_VOCABULARY *v = train(S("Link DOWN, [MASK] \u00df\u0436 aaaaa"), UINT64_MAX, 1000);
	AUTO_VOCABULARY *none = train(S("link"), 0, 1000);

	assert_pieces(v, S("links down \u00df\u0436 aaaaa"), "link ##s down \u00df\u0436 aaaaa");
	assert_pieces(v, S("mask ~z9"), "m ##a ##s ##k ~ z ##9");
	assert_pieces(none, S("link"), "l ##i ##n ##k");
}

START_TEST(a_small_size_keeps_the_commonest_characters)
{
	AUTO_VOCABULARY *v = train(S("zy zy zy q"), 1, SPECIAL_COUNT + 2);
	AUTO_TRAINER *trainer = trainer_new();
	struct vocabulary *refusal = NULL;

	assert_text(vocabulary_text(v), S(SPECIALS "##y\nz\n"));
	assert_pieces(v, S("zyy q"), "z ##y ##y [UNK]");
	ck_assert_int_eq(trainer_finish(trainer, SPECIAL_COUNT, &refusal, &err), -EINVAL);
	ck_assert_str_eq(err.text, "a vocabulary has from 6 to 1048576 pieces, not 5");
}

START_TEST(stray_characters_leave_room_for_words)
{
	AUTO_TRAINER *trainer = trainer_new();

	trainer_add(trainer, S("drained \u78c1"), 100000);
	for (int i = 0; i < 1024; i++) {
		const char ideograph[] = { '\xe5', (char)(0x80 + i / 64), (char)(0x80 + i % 64) };

		trainer_add(trainer, (struct slice){ ideograph, sizeof(ideograph) }, 1);
	}

	AUTO_VOCABULARY *v = finish(trainer, 300);

	assert_pieces(v, S("drained \u78c1 q"), "drained \u78c1 q");
}

START_TEST(order_and_batching_do_not_matter)
{
	enum { LINES = 300, WIDTH = 40, SIZE = 250 };
	AUTO_TRAINER *forward = trainer_new();
	AUTO_TRAINER *backward = trainer_new();
	AUTO_BUF text = { 0 };

	add_random(&text, "aabc01 -", (size_t)LINES * WIDTH);
	for (size_t i = 0; i < LINES; i++) {
		size_t j = LINES - 1 - i;

		trainer_add(forward, (struct slice){ text.at + i * WIDTH, WIDTH }, i % 3);
		for (size_t copy = 0; copy < j % 3; copy++)
			trainer_add(backward, (struct slice){ text.at + j * WIDTH, WIDTH }, 1);
	}

	AUTO_VOCABULARY *a = finish(forward, SIZE);
	AUTO_VOCABULARY *b = finish(backward, SIZE);

	ck_assert_uint_eq(vocabulary_size(a), SIZE);
	assert_text(vocabulary_text(a), vocabulary_text(b));
}

START_TEST(common_words_outlast_a_flood_of_rare_ones)
{
	AUTO_TRAINER *trainer = trainer_new();
	AUTO_BUF word = { 0 };

	trainer_add(trainer, S("prolog"), 3000);
	for (int i = 0; i < 40000; i++) {
		word.len = 0;
		add_random(&word, "0123456789", 60);
		trainer_add(trainer, buf_slice(&word), 1);
		if (i >= 37000)
			trainer_add(trainer, S("epilog"), 1);
	}

	AUTO_VOCABULARY *v = finish(trainer, 250);

	assert_pieces(v, S("prolog epilog"), "prolog epilog");
}

/* False, with a message, if the optional data is not there. */
static bool read_data(const char *name, struct buf *out)
{
	AUTO_FREE char *path = xprintf("%s/%s", SHARED_DATA, name);
	FILE *file = fopen(path, "r");

	if (!file) {
		printf("skipped: no %s\n", path);
		return false;
	}
	while (!feof(file) && !ferror(file))
		out->len += fread(buf_room(out, BUFSIZ), 1, BUFSIZ, file);
	ck_assert_int_eq(fclose(file), 0);
	return true;
}

static const struct example real_files[] = {
	{ "wordpiece/edge.txt", "wordpiece/edge.words" },
	{ "wordpiece/edge.txt", "wordpiece/edge.pieces" },
	{ "logs/loghub/BGL/BGL_2k.log", "wordpiece/BGL_2k.pieces" },
};

START_TEST(real_files_are_cut_as_by_huggingface)
{
	AUTO_BUF pieces = { 0 }, text = { 0 }, expected = { 0 }, out = { 0 };

	if (!read_data("wordpiece/bgl-vocab.txt", &pieces) ||
	    !read_data(real_files[_i].text, &text) ||
	    !read_data(real_files[_i].expected, &expected))
		return;

	AUTO_VOCABULARY *v = parse(buf_slice(&pieces));
	AUTO_WORDPIECE *tokenizer = wordpiece_new(v);

	for (struct slice rest = buf_slice(&text), line; slice_next(&rest, '\n', &line);) {
		if (strstr(real_files[_i].expected, ".words"))
			add_words(line, &out);
		else
			wordpiece_text(tokenizer, line, &out);
		buf_addc(&out, '\n');
	}
	assert_text(buf_slice(&out), buf_slice(&expected));
}

START_TEST(real_messages_need_no_more_pieces_than_with_huggingface)
{
	AUTO_FREE struct piece_ids ids = { 0 };
	AUTO_TRAINER *trainer = trainer_new();
	AUTO_WORDS words = { 0 };
	AUTO_BUF text = { 0 };
	size_t word_count = 0;

	if (!read_data("wordpiece/BGL_2k.messages", &text))
		return;

	struct slice rest = buf_slice(&text), item;

	for (int i = 0; i < 1500 && slice_next(&rest, '\n', &item); i++)
		trainer_add(trainer, item, 1);

	AUTO_VOCABULARY *v = finish(trainer, 1384);
	AUTO_WORDPIECE *tokenizer = wordpiece_new(v);

	wordpiece_ids(tokenizer, rest, &ids);
	for (words_start(&words, rest); words_next(&words, &item);)
		word_count++;
	ck_assert_uint_eq(word_count, 7967);
	ck_assert_double_le((double)ids.len / (double)word_count, 1.85);
	vec_each(id, &ids)
		ck_assert_uint_ne(*id, vocabulary_unknown(v));
}

void unit_add(TCase *tests)
{
	tcase_add_test(tests, ids_are_line_numbers);
	tcase_add_loop_test(tests, bad_vocabularies_are_refused, 0, COUNT_OF(refused));
	tcase_add_loop_test(tests, text_becomes_words, 0, COUNT_OF(word_examples));
	tcase_add_test(tests, the_longest_piece_is_taken);
	tcase_add_test(tests, a_word_has_at_most_100_characters);
	tcase_add_test(tests, random_text_is_cut_as_by_brute_force);
	tcase_add_test(tests, what_repeats_becomes_a_piece);
	tcase_add_test(tests, a_small_size_keeps_the_commonest_characters);
	tcase_add_test(tests, stray_characters_leave_room_for_words);
	tcase_add_test(tests, order_and_batching_do_not_matter);
	tcase_add_test(tests, common_words_outlast_a_flood_of_rare_ones);
	tcase_add_loop_test(tests, real_files_are_cut_as_by_huggingface, 0, COUNT_OF(real_files));
	tcase_add_test(tests, real_messages_need_no_more_pieces_than_with_huggingface);
}
