#include "base/wire.h"
#include "language/normal.h"
#include "language/normal_wording.h"
#include "unit.h"

START_TEST(wordings_mask_what_varies)
{
	static const char *const cases[][2] = {
		{ "read 12 0xff /tmp/a failed", "read 0 failed " },
		{ "at Mon Mar  2 10:00:00 2026 on alpha, not alphabet", "at 0 on 0 not alphabet " },
		{ "\x1b[31mlost\x1b[0m deadbeef", "lost 0 " },
		{ ",\"pid\":\"x\",\"msg\":\"a\\tb\"}", "a b " },
		{ "\":\"}", ": } " },
		{ "", "" },
	};
	AUTO_BUF out = { 0 };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		wording_of(slice_of(cases[i][0]), S("alpha"), &out);
		assert_text(buf_slice(&out), slice_of(cases[i][1]));
	}
}
END_TEST

/* Of the pieces [UNK] and a: three lines that read "a". */
static void put_model(struct buf *blob, uint32_t symbol)
{
	uint64_t first = trigram_next(TRIGRAM_START, symbol);
	const uint64_t numbers[] = {
		2,
		2,
		first,
		3,
		trigram_next(first, SYMBOL_EDGE) - first,
		3,
		1,
		wording_hash(S("a ")),
		3,
	};

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		put_uint(blob, numbers[i]);
}

START_TEST(a_stored_model_gives_the_surprise_of_the_formula)
{
	AUTO_VOCABULARY *vocabulary = NULL;
	AUTO_DROP struct normal *normal = NULL;
	AUTO_BUF blob = { 0 };
	struct error err;

	put_model(&blob, SYMBOL_FIRST_PIECE + 1);
	must(vocabulary_parse(S("[UNK]\na\n"), "vocab.txt", &vocabulary, &err));
	must(normal_load(buf_slice(&blob), &normal, &err));

	AUTO(symbols_release) struct symbols symbols = symbols_open(vocabulary);

	/* Both symbols have (3 + 2/3) / 8, and then twice (3 + p) / 4: 0.0497 bits each. */
	ck_assert_double_eq_tol(normal_surprise(normal, &symbols, S("a ")), 2 * 0.04969 / 32 / 3,
				1e-6);
}
END_TEST

START_TEST(a_damaged_model_is_refused)
{
	struct normal *normal;
	AUTO_BUF blob = { 0 };
	struct error err;

	put_model(&blob, SYMBOL_FIRST_PIECE + 1);
	for (size_t len = 0; len < blob.len; len++)
		ck_assert_int_eq(normal_load(slice_head(buf_slice(&blob), len), &normal, &err),
				 -EIO);
	buf_addc(&blob, 0);
	ck_assert_int_eq(normal_load(buf_slice(&blob), &normal, &err), -EIO);
	blob.len = 0;
	put_model(&blob, SYMBOL_FIRST_PIECE + 2);
	ck_assert_int_eq(normal_load(buf_slice(&blob), &normal, &err), -EIO);
}
END_TEST

void unit_add(TCase *tests)
{
	tcase_add_test(tests, wordings_mask_what_varies);
	tcase_add_test(tests, a_stored_model_gives_the_surprise_of_the_formula);
	tcase_add_test(tests, a_damaged_model_is_refused);
}
