#include "base/hostlist.h"
#include "unit.h"

static int append_name(struct slice name, void *out, UNUSED struct error *err)
{
	buf_printf(out, "%.*s ", FMT(name));
	return 0;
}

static const struct {
	const char *list, *names;
} good_lists[] = {
	{ "c[01-03,07]-ib", "c01-ib c02-ib c03-ib c07-ib " },
	{ "r2-[09-10]", "r2-09 r2-10 " },
	{ "login,g[001,003],io", "login g001 g003 io " },
	{ "n01,n3", "n01 n3 " },
	{ "n[8-10]", "n8 n9 n10 " },
	{ "n[098-100,7]", "n098 n099 n100 n7 " },
	{ "r[1-2]n[09-10].ib", "r1n09.ib r1n10.ib r2n09.ib r2n10.ib " },
	{ "[0-1][5]", "05 15 " },
	{ " a b,\n", "a b " },
	{ "n[18446744073709551615]", "n18446744073709551615 " },
	{ "", "" },
};

START_TEST(known_lists)
{
	struct slice list = slice_of(good_lists[_i].list);
	AUTO_BUF names = { 0 };
	struct error err;
	size_t count;

	must(hostlist_each(list, append_name, &names, &err));
	assert_text(buf_slice(&names), slice_of(good_lists[_i].names));
	must(hostlist_count(list, &count, &err));
	vec_each(c, &names)
		count -= *c == ' ';
	ck_assert_uint_eq(count, 0);
}

static const struct {
	const char *list, *reason;
} bad_lists[] = {
	{ "ok,n[1-2", "pair up" },
	{ "n1]", "pair up" },
	{ "n[]", "numbers" },
	{ "n[1,]", "numbers" },
	{ "n[1-]", "numbers" },
	{ "n[a-c]", "numbers" },
	{ "n[[1]]", "numbers" },
	{ "n[99999999999999999999]", "numbers" },
	{ "n[4-2]", "ends before" },
	{ "n[0-1048576]", "1,048,576" },
	{ "a,n[1-1048576]", "1,048,576" },
	{ "n[0-18446744073709551615]", "1,048,576" },
	{ "[1-65536][1-65536][1-65536][1-65536]", "1,048,576" },
};

START_TEST(a_bad_list_gives_no_name)
{
	AUTO_BUF names = { 0 };
	struct error err;

	ck_assert_int_eq(hostlist_each(slice_of(bad_lists[_i].list), append_name, &names, &err),
			 -EINVAL);
	ck_assert_ptr_nonnull(strstr(err.text, bad_lists[_i].reason));
	ck_assert_uint_eq(names.len, 0);
}

START_TEST(the_limit_itself_passes)
{
	struct error err;
	size_t count;

	must(hostlist_count(S("r[1-1024]n[1-1024]"), &count, &err));
	ck_assert_uint_eq(count, HOSTLIST_LIMIT);
}

START_TEST(natural_order)
{
	static const char *const names[] = { "7",     "n",  "n01", "n1",
					     "n1-ib", "n2", "n10", "n99999999999999999999999",
					     "na" };

	for (size_t a = 0; a < COUNT_OF(names); a++) {
		for (size_t b = 0; b < COUNT_OF(names); b++) {
			int order = hostlist_compare(slice_of(names[a]), slice_of(names[b]));

			ck_assert_int_eq(COMPARE(order, 0), COMPARE(a, b));
		}
	}
}

static int compare_names(const void *a, const void *b)
{
	return hostlist_compare(*(const struct slice *)a, *(const struct slice *)b);
}

static void compress(struct buf *out, struct slice text, bool sort)
{
	AUTO_FREE VEC(struct slice) names = { 0 };

	for (struct slice name; slice_next(&text, ' ', &name);)
		vec_push(&names, name);
	if (sort)
		vec_sort(&names, compare_names);
	hostlist_compress(out, names.at, names.len);
}

START_TEST(sorted_names_give_a_short_list)
{
	AUTO_BUF list = { 0 };

	compress(&list, S("n10 n9 n8 io c02-ib c01-ib c03-ib c07-ib g1 r1n1 r1n2 r2n1"), true);
	assert_text(buf_slice(&list), S("c[01-03,07]-ib,g1,io,n[8-10],r1n[1-2],r2n1"));
}

START_TEST(compressed_names_expand_again)
{
	static const char *const parts[] = { "n", "n", "0", "1", "2", "9", "10", "-" };
	struct error err;

	for (int round = 0; round < 20000; round++) {
		AUTO_BUF names = { 0 };
		AUTO_BUF list = { 0 };
		AUTO_BUF again = { 0 };

		for (uint64_t count = unit_random(8); count--; buf_addc(&names, ' '))
			for (uint64_t length = 1 + unit_random(3); length--;)
				buf_adds(&names, parts[unit_random(COUNT_OF(parts))]);
		compress(&list, buf_slice(&names), false);
		must(hostlist_each(buf_slice(&list), append_name, &again, &err));
		assert_text(buf_slice(&again), buf_slice(&names));
	}
}

void unit_add(TCase *tests)
{
	tcase_add_loop_test(tests, known_lists, 0, COUNT_OF(good_lists));
	tcase_add_loop_test(tests, a_bad_list_gives_no_name, 0, COUNT_OF(bad_lists));
	tcase_add_test(tests, the_limit_itself_passes);
	tcase_add_test(tests, natural_order);
	tcase_add_test(tests, sorted_names_give_a_short_list);
	tcase_add_test(tests, compressed_names_expand_again);
}
