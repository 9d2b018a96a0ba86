#include <utf8proc.h>

#include "text/match.h"
#include "text/token.h"
#include "text/unicode.h"
#include "unit.h"

static const char *const plain_parts[] = {
	"a", "A", "b", "k", "s", "Z", "ab", "aa", "_", "0",  "9",  " ",     " ",
	"-", ".", "@", "[", "`", "{", "/",  ":",  "m", "\r", "\n", "Error",
};
static const char *const special_parts[] = {
	"\u00e9",   "\u00c9",     "\u212a", "\u017f", "\u023a",  "\u2c65",
	"\u0345",   "\u0663",     "\u2014", "\xc3",   "\xa9",    "\xff",
	"\xe2\x84", "\U00010400", "\033",   "\033[",  "\033[1m", "\033]a\a",
};

/* One part in `rarity` is not plain ASCII. */
static void random_text(struct buf *out, size_t parts, uint64_t rarity)
{
	out->len = 0;
	while (parts--) {
		if (!unit_random(rarity))
			buf_adds(out, special_parts[unit_random(COUNT_OF(special_parts))]);
		else if (!unit_random(100))
			buf_addc(out, 0);
		else
			buf_adds(out, plain_parts[unit_random(COUNT_OF(plain_parts))]);
	}
}

/* A copy with no spare room, so that the address sanitizer sees any read past it. */
static char *tight_copy(const struct buf *b)
{
	char *copy = xmalloc(MAX(b->len, 1));

	return b->len ? memcpy(copy, b->at, b->len) : copy;
}

/* The reference reading of folded text: takes a character and says if it belongs to a token. */
static bool take_character(struct slice *text)
{
	int32_t code;
	utf8proc_ssize_t n =
		utf8proc_iterate((const uint8_t *)text->ptr, (utf8proc_ssize_t)text->len, &code);

	*text = slice_from(*text, n > 0 ? (size_t)n : 1);
	return n > 0 && (code == '_' || utf8proc_category_string(code)[0] == 'L' ||
			 utf8proc_category(code) == UTF8PROC_CATEGORY_ND);
}

static void tokenize_slowly(struct tokens *t, struct slice text)
{
	bool inside = false;

	text_fold(&t->folded, text);
	for (struct slice rest = buf_slice(&t->folded); rest.len;) {
		const char *at = rest.ptr;

		if (take_character(&rest) != inside) {
			inside = !inside;
			vec_push(&t->edges, (uint32_t)(at - t->folded.at));
		}
		if (*at == '\n')
			vec_push(&t->line_ends, (uint32_t)tokens_count(t));
	}
	if (inside)
		vec_push(&t->edges, (uint32_t)t->folded.len);
}

#define BYTES_OF(v) ((struct slice){ (const char *)(v).at, (v).len * sizeof(*(v).at) })

static void assert_same_tokens(const struct tokens *a, const struct tokens *b)
{
	assert_text(buf_slice(&a->folded), buf_slice(&b->folded));
	ck_assert(slice_eq(BYTES_OF(a->edges), BYTES_OF(b->edges)));
	ck_assert(slice_eq(BYTES_OF(a->line_ends), BYTES_OF(b->line_ends)));
	ck_assert_uint_ge(a->folded.cap - a->folded.len, TOKEN_PADDING);
}

START_TEST(tokenizers_agree)
{
	AUTO(tokens_release) struct tokens t = { 0 };
	AUTO_BUF text = { 0 };

	for (int round = 0; round < 3000; round++) {
		AUTO(tokens_release) struct tokens expected = { 0 };

		random_text(&text, unit_random(400), 1 + unit_random(round % 2 ? 8 : 500));

		AUTO_FREE char *copy = tight_copy(&text);

		tokenize_slowly(&expected, buf_slice(&text));
		tokenize(&t, (struct slice){ copy, text.len });
		assert_same_tokens(&t, &expected);
		tokenize_portable(&t, (struct slice){ copy, text.len });
		assert_same_tokens(&t, &expected);
	}
}
END_TEST

static const struct {
	const char *text, *tokens;
} token_cases[] = {
	{ "Link FLAP on R02-M1_x\n", "link|flap|on|r02|m1_x|" },
	{ "\033[31mERROR\033[0m:x\033]0;title\ay", "error|x|y|" },
	{ "caf\xc3 \xa9tat", "caf|tat|" },
	{ "\u0130 \u0131 I", "\u0130|\u0131|i|" },
	{ "\u017f\u212a \u1e9e\u00df", "sk|\u00df\u00df|" },
	{ "\u03a3\u03c2 \u1f88", "\u03c3\u03c3|\u1f80|" },
	{ "\uab70\u13a0\u13f8", "\u13a0\u13a0\u13f0|" },
	{ "\u023a\u0345x e\u0301 \u0663\u00b2", "\u2c65|x|e|\u0663|" },
};

START_TEST(known_tokens)
{
	AUTO(tokens_release) struct tokens t = { 0 };
	AUTO_BUF joined = { 0 };

	tokenize(&t, slice_of(token_cases[_i].text));
	for (size_t i = 0; i < tokens_count(&t); i++)
		buf_printf(&joined, "%.*s|", FMT(tokens_at(&t, i)));
	assert_text(buf_slice(&joined), slice_of(token_cases[_i].tokens));
}
END_TEST

START_TEST(folding_is_stable_and_keeps_token_characters)
{
	AUTO_BUF once = { 0 };
	AUTO_BUF twice = { 0 };

	for (int32_t code = 0; code < 0x20000; code++) {
		char bytes[4];
		struct slice text = { bytes, (size_t)utf8proc_encode_char(code, (uint8_t *)bytes) };

		once.len = twice.len = 0;
		text_fold(&once, text);
		text_fold(&twice, buf_slice(&once));

		struct slice folded = buf_slice(&once);

		if (!slice_eq(folded, buf_slice(&twice)) ||
		    take_character(&text) != take_character(&folded))
			ck_abort_msg("U+%04X", (unsigned)code);
	}
}
END_TEST

START_TEST(words)
{
	ck_assert(token_is_word(S("cn04")));
	ck_assert(token_is_word(S("\u00e9t\u00e9_1\u0663")));
	ck_assert(!token_is_word(S("cn004")));
	ck_assert(!token_is_word(S("a12\u0663")));
	ck_assert(!token_is_word(S("\u0663a")));
	ck_assert(!token_is_word(S("_a")));
	ck_assert(!token_is_word(S("4a")));
	ck_assert(!token_is_word(S("")));
}
END_TEST

static bool ends_well(struct slice rest, size_t len, enum match_kind kind)
{
	const char *end = rest.ptr + len;

	while (rest.ptr < end)
		take_character(&rest);
	return rest.ptr == end && (kind != MATCH_TOKEN || !rest.len || !take_character(&rest));
}

static bool matches_slowly(struct slice line, struct slice needle, enum match_kind kind)
{
	AUTO_BUF text = { 0 };
	AUTO_BUF wanted = { 0 };
	bool after_token = false;

	text_fold(&text, line);
	text_fold(&wanted, needle);
	for (struct slice rest = buf_slice(&text); rest.len; after_token = take_character(&rest))
		if ((kind == MATCH_SUBSTRING || !after_token) &&
		    slice_starts(rest, buf_slice(&wanted)) && ends_well(rest, wanted.len, kind))
			return true;
	return false;
}

/* Returns how many lines match. */
static size_t check_matcher(struct matcher *m, struct slice lines, struct slice needle,
			    enum match_kind kind)
{
	const char *hit = matcher_find(m, lines);
	size_t count = 0;

	for (struct slice line; slice_next(&lines, '\n', &line);) {
		bool expected = matches_slowly(line, needle, kind);
		bool found = hit && hit >= line.ptr && hit < slice_end(line);

		if (found != expected || matcher_test(m, line) != expected)
			ck_abort_msg("kind %d: '%.*s' in '%.*s'", kind, FMT(needle), FMT(line));
		if (found)
			hit = matcher_find(m, lines);
		count += found;
	}
	ck_assert_ptr_null(hit);
	return count;
}

START_TEST(matchers_agree_with_brute_force)
{
	AUTO_BUF text = { 0 };
	AUTO_BUF invented = { 0 };
	size_t hits = 0;

	for (int round = 0; round < 10000; round++) {
		random_text(&text, unit_random(200), 1 + unit_random(round % 2 ? 8 : 300));
		buf_addc(&text, '\n');
		random_text(&invented, 1 + unit_random(2), 4);

		AUTO_FREE char *copy = tight_copy(&text);
		struct slice lines = { copy, text.len };
		struct slice piece = slice_head(slice_from(lines, unit_random(lines.len)),
						1 + unit_random(round % 7 ? 5 : 50));
		struct slice needle = unit_random(2) ? piece : buf_slice(&invented);
		AUTO(matcher_free_p) struct matcher *fast = matcher_new(needle, _i);
		AUTO(matcher_free_p) struct matcher *portable = matcher_new_portable(needle, _i);

		hits += check_matcher(fast, lines, needle, _i);
		check_matcher(portable, lines, needle, _i);
	}
	ck_assert_uint_gt(hits, 500);
}
END_TEST

static const struct {
	const char *line, *needle;
	enum match_kind kind;
	bool matches;
} match_cases[] = {
	{ "ECC error", "ecc", MATCH_TOKEN, true },
	{ "ecc_error", "ecc", MATCH_TOKEN, false },
	{ "ecc_error", "ecc", MATCH_PREFIX, true },
	{ "secc", "ecc", MATCH_PREFIX, false },
	{ "secc", "ecc", MATCH_SUBSTRING, true },
	{ "xa a a", "a a", MATCH_TOKEN, true },
	{ "c++17", "c++", MATCH_TOKEN, false },
	{ "ls-l", "-l", MATCH_TOKEN, false },
	{ "ls -l", "-l", MATCH_TOKEN, true },
	{ "caf\u00e9", "caf", MATCH_TOKEN, false },
	{ "caf\xe9", "caf", MATCH_TOKEN, true },
	{ "caf\u00e9", "\xa9", MATCH_SUBSTRING, false },
	{ "caf\u00e9", "f\xc3", MATCH_SUBSTRING, false },
	{ "300 \u212a", "k", MATCH_TOKEN, true },
	{ "\u023a", "\u2c65", MATCH_TOKEN, true },
	{ "\033[31merror", "error", MATCH_TOKEN, true },
	{ "\033[31m", "31m", MATCH_SUBSTRING, false },
	{ "link\033[0mflap", "link flap", MATCH_TOKEN, true },
};

START_TEST(known_matches)
{
	AUTO(matcher_free_p)
	struct matcher *m = matcher_new(slice_of(match_cases[_i].needle), match_cases[_i].kind);

	ck_assert_int_eq(matcher_test(m, slice_of(match_cases[_i].line)), match_cases[_i].matches);
}
END_TEST

START_TEST(a_giant_line_of_one_letter)
{
	enum { SIZE = 2 << 20 };
	AUTO_FREE char *line = memset(xmalloc(SIZE), 'a', SIZE);
	AUTO(matcher_free_p) struct matcher *m = matcher_new(S("aaa"), MATCH_TOKEN);

	ck_assert(!matcher_test(m, (struct slice){ line, SIZE }));
	line[0] = '\xff';
	ck_assert(!matcher_test(m, (struct slice){ line, SIZE }));
	line[SIZE - 4] = ' ';
	ck_assert(matcher_test(m, (struct slice){ line, SIZE }));
}
END_TEST

void unit_add(TCase *tests)
{
	tcase_add_test(tests, tokenizers_agree);
	tcase_add_loop_test(tests, known_tokens, 0, COUNT_OF(token_cases));
	tcase_add_test(tests, folding_is_stable_and_keeps_token_characters);
	tcase_add_test(tests, words);
	tcase_add_loop_test(tests, matchers_agree_with_brute_force, MATCH_TOKEN,
			    MATCH_SUBSTRING + 1);
	tcase_add_loop_test(tests, known_matches, 0, COUNT_OF(match_cases));
	tcase_add_test(tests, a_giant_line_of_one_letter);
}
