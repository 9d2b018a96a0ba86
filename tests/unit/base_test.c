#include <stdio.h>
#include <xxhash.h>

#include "unit.h"

#include "base/cache.h"
#include "base/escape.h"
#include "base/intern.h"
#include "base/mtime_inputs.h"
#include "base/parallel_for.h"
#include "base/sorter.h"
#include "base/units.h"
#include "base/wire.h"

START_TEST(wire_refuses_every_truncation)
{
	AUTO_BUF out = { 0 };

	put_uint(&out, UINT64_MAX);
	put_int(&out, INT64_MIN);
	put_fixed(&out, 0x010203, 3);
	put_text(&out, S("a\0b"));
	for (size_t len = 0; len <= out.len; len++) {
		struct wire in = { { out.at, len } };
		bool right = get_uint(&in) == UINT64_MAX;

		right &= get_int(&in) == INT64_MIN;
		right &= get_fixed(&in, 3) == 0x010203;
		right &= slice_eq(get_text(&in), S("a\0b"));
		ck_assert(in.bad == (len < out.len));
		ck_assert(right == !in.bad);
	}
}

START_TEST(text_stays_text)
{
	const struct {
		void (*escape)(struct buf *, struct slice);
		struct slice in, out;
	} cases[] = {
		{ escape_cell, S("=1\t\\\r\n\0"), S("\\x3d1\\t\\\\\\r\\n\\x00") },
		{ escape_cell, S("NA"), S("\\x4eA") },
		{ escape_cell, S("NAT-a"), S("NAT-a") },
		{ escape_terminal, S("\033[1;31mé\033]0;x\a\033(B!"), S("é!") },
		{ escape_terminal, S("\xc2\x9b\xff\r\033"), S("\\xc2\\x9b\\xff\\x0d\\x1b") },
		{ escape_name, S(".a/b,c\n%41 5%"), S("%2Ea%2Fb%2Cc%0A%2541 5%") },
		{ unescape_name, S("%2Ea%2fb%2541%4"), S(".a/b%41%4") },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_BUF out = { 0 };

		cases[i].escape(&out, cases[i].in);
		assert_text(buf_slice(&out), cases[i].out);
	}
}

START_TEST(long_names_are_cut_and_stay_apart)
{
	char text[400];
	AUTO_BUF a = { 0 };
	AUTO_BUF b = { 0 };

	memset(text, 'x', sizeof(text));
	escape_name(&a, (struct slice){ text, 399 });
	escape_name(&b, (struct slice){ text, 400 });
	ck_assert_uint_eq(a.len, NAME_LIMIT);
	ck_assert(name_is_cut(buf_slice(&a)));
	ck_assert(!slice_eq(buf_slice(&a), buf_slice(&b)));
}

START_TEST(interner_numbers_in_order_of_appearance)
{
	AUTO(intern_release) struct interner in = { 0 };

	for (uint32_t i = 0; i < 2000; i++) {
		AUTO_FREE char *text = xprintf("%u", i % 1000);

		ck_assert_uint_eq(intern(&in, slice_of(text)), i % 1000);
		assert_text(intern_text(&in, i % 1000), slice_of(text));
	}
	ck_assert_uint_eq(intern_find(&in, S("1000")), INTERN_NONE);
}

START_TEST(interning_many_strings_is_interning_each)
{
	enum { COUNT = 30001 };
	AUTO(intern_release) struct interner each = { 0 };
	AUTO(intern_release) struct interner many = { 0 };
	static char digits[COUNT][8];
	static struct slice texts[COUNT];
	static uint32_t ids[COUNT];

	for (size_t i = 0; i < COUNT; i++) {
		snprintf(digits[i], sizeof(*digits), "%.0d",
			 (int)unit_random(i % 8 < 4 ? 3 : 20000));
		texts[i] = slice_of(digits[i]);
	}
	intern_many(&many, texts, COUNT / 2, ids);
	for (size_t i = 0; i < COUNT / 2; i++)
		ck_assert_uint_eq(ids[i], intern(&each, texts[i]));
	intern_find_many(&many, texts, COUNT, ids);
	for (size_t i = 0; i < COUNT; i++)
		ck_assert_uint_eq(ids[i], intern_find(&each, texts[i]));
}

START_TEST(sorter_is_stable_in_memory_and_on_disk)
{
	enum { COUNT = 400000 };
	AUTO(sorter_free_p) struct sorter *sorter = sorter_new(_i ? 1 << 20 : 1 << 30);
	AUTO_BUF pair = { 0 };
	AUTO_BUF last = { 0 };
	struct slice key;
	struct slice value;
	struct error err;
	size_t count = 0;

	for (uint32_t i = 0; i < COUNT; i++) {
		pair.len = 0;
		put_fixed(&pair, unit_random(30), 8);
		put_fixed(&pair, unit_random(30), 2);
		put_fixed(&pair, i, 4);
		key = slice_head(buf_slice(&pair), 10);
		if (sorter_add(sorter, key, slice_from(buf_slice(&pair), 10), &err))
			ck_abort_msg("%s", err.text);
	}
	while (sorter_next(sorter, &key, &value, &err) > 0) {
		buf_set(&pair, key);
		buf_add(&pair, value);
		count += slice_compare(buf_slice(&last), buf_slice(&pair)) < 0;
		buf_set(&last, buf_slice(&pair));
	}
	ck_assert_uint_eq(count, COUNT);
}

/* Some end where others go on with NULs, and some agree for longer than leads are taken. */
START_TEST(sorter_orders_keys_that_start_alike)
{
	enum { COUNT = 5000, LONGEST = 300 };
	AUTO(sorter_free_p) struct sorter *sorter = sorter_new(SORTER_MEMORY);
	AUTO_BUF last = { 0 };
	struct slice key;
	struct error err;
	size_t count = 0;

	for (size_t i = 0; i < COUNT; i++) {
		char bytes[LONGEST] = { 0 };

		bytes[unit_random(LONGEST)] = (char)(unit_random(3) * 100);
		key = (struct slice){ bytes, unit_random(LONGEST) };
		ck_assert_int_eq(sorter_add(sorter, key, S(""), &err), 0);
	}
	while (sorter_next(sorter, &key, &(struct slice){ 0 }, &err) > 0) {
		count += slice_compare(buf_slice(&last), key) <= 0;
		buf_set(&last, key);
	}
	ck_assert_uint_eq(count, COUNT);
}

START_TEST(cache_drops_the_least_recently_used)
{
	AUTO_DROP struct shared *object = NEW(struct shared);
	struct cache *cache = cache_new(2500);

	shared_init(object, free);
	cache_put(cache, S("a"), object, 1000);
	cache_put(cache, S("b"), object, 1000);
	shared_drop(cache_get(cache, S("a")));
	cache_put(cache, S("c"), object, 1000);
	ck_assert_ptr_null(cache_get(cache, S("b")));
	ck_assert_uint_eq(object->holders, 3);
	cache_free(cache);
	ck_assert_uint_eq(object->holders, 1);
}

START_TEST(amounts_read_well)
{
	uint64_t bytes;

	ck_assert(!strcmp(human_count(1234567).text, "1,234,567"));
	ck_assert(!strcmp(human_bytes(999999).text, "1.0 MB"));
	ck_assert(!strcmp(human_duration(3725).text, "1 h 2 min"));
	ck_assert(parse_size(S("64MiB"), &bytes) && bytes == 64 << 20);
	ck_assert(!parse_size(S("64X"), &bytes));
	ck_assert(!parse_size(S("99999999999T"), &bytes));
}

START_TEST(the_hash_is_the_librarys_at_every_length)
{
	char bytes[3000];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (char)unit_random(256);
	for (size_t len = 0; len < sizeof(bytes); len += 1 + len / 100)
		ck_assert_uint_eq(slice_hash((struct slice){ bytes + 1, len }, len % 3),
				  XXH3_64bits_withSeed(bytes + 1, len, len % 3));
}

static int count_step(void *counts, UNUSED unsigned member, size_t index, struct error *err)
{
	return ++((int *)counts)[index] > 1 ? error_set(err, EIO, "step %zu twice", index) : 0;
}

START_TEST(a_team_does_each_step_once_however_soon_it_ends)
{
	struct error err;

	for (size_t round = 0; round < 500; round++) {
		int counts[2000] = { 0 };
		size_t end = 1 + unit_random(round % 2 ? COUNT_OF(counts) : 10);
		size_t sum = 0;

		must(parallel_for(0, end, count_step, counts, &err));
		for (size_t i = 0; i < COUNT_OF(counts); i++)
			sum += (size_t)counts[i];
		ck_assert_uint_eq(sum, end);
		ck_assert_int_eq(parallel_for(0, end, count_step, counts, &err), -EIO);
	}
}

static int note_step(void *noted, UNUSED unsigned member, size_t index, UNUSED struct error *err)
{
	if (index == *(size_t *)noted)
		mtime_note_batch(7);

	MTIME_IGNORE;

	mtime_note_batch(9);
	return 0;
}

START_TEST(what_either_thread_reads_is_an_input)
{
	struct error err;

	for (size_t noted = 0; noted < 50000; noted += 500) {
		MTIME_RECORD;

		must(parallel_for(0, 50000, note_step, &noted, &err));
		ck_assert_int_eq(mtime_recorded().batch_time, 7);
	}
}

START_TEST(a_needle_is_found_where_memmem_finds_it)
{
	for (int round = 0; round < 20000; round++) {
		size_t len = unit_random(90);
		size_t needle_len = 1 + unit_random(round % 8 ? 6 : 40);
		AUTO_FREE char *bytes = xmalloc(needle_len + len);

		for (size_t i = 0; i < needle_len + len; i++)
			bytes[i] = (char)(unit_random(needle_len) ? 'a' : 0xfe + unit_random(2));

		struct slice text = { bytes + needle_len, len };

		if (slice_find(text, (struct slice){ bytes, needle_len }) !=
		    memmem(text.ptr, len, bytes, needle_len))
			ck_abort_msg("round %d", round);
	}
}

void unit_add(TCase *tests)
{
	tcase_add_test(tests, a_needle_is_found_where_memmem_finds_it);
	tcase_add_test(tests, wire_refuses_every_truncation);
	tcase_add_test(tests, text_stays_text);
	tcase_add_test(tests, long_names_are_cut_and_stay_apart);
	tcase_add_test(tests, interner_numbers_in_order_of_appearance);
	tcase_add_test(tests, interning_many_strings_is_interning_each);
	tcase_add_loop_test(tests, sorter_is_stable_in_memory_and_on_disk, 0, 2);
	tcase_add_test(tests, sorter_orders_keys_that_start_alike);
	tcase_add_test(tests, cache_drops_the_least_recently_used);
	tcase_add_test(tests, amounts_read_well);
	tcase_add_test(tests, what_either_thread_reads_is_an_input);
	tcase_add_test(tests, the_hash_is_the_librarys_at_every_length);
	tcase_add_test(tests, a_team_does_each_step_once_however_soon_it_ends);
}
