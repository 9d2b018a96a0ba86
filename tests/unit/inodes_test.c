#include "fs/fuse/inodes.h"
#include "fs/node.h"
#include "unit.h"

static struct inodes *table;
static int live_contents;

/* Contents with one digest are prefixes of each other. */
static bool continues(const struct content *content, struct mark earlier)
{
	return content->mark.digest == earlier.digest && content->mark.size >= earlier.size;
}

static void destroy(void *content)
{
	live_contents--;
	free(content);
}

static struct content *content_of(uint64_t size, uint64_t digest)
{
	static const struct content_type type = { .continues = continues };
	struct content *content = NEW(struct content);

	*content = (struct content){ .type = &type, .mark = { size, digest }, .grows = true };
	shared_init(&content->shared, destroy);
	live_contents++;
	return content;
}

static struct inode *enter_dir(struct inode *parent, struct slice name)
{
	return inodes_enter(table, parent, name, &(struct node_sighting){ .kind = NODE_DIR });
}

static struct inode *enter_file(const char *name, uint64_t size, uint64_t digest, uint64_t clock)
{
	AUTO(node_sighting_release)
	struct node_sighting seen = { NODE_FILE, content_of(size, digest), clock };

	return inodes_enter(table, inodes_root(table), slice_of(name), &seen);
}

static struct inode *look_up(const char *name, uint64_t size, uint64_t digest)
{
	return enter_file(name, size, digest, inodes_clock(table));
}

static void look_up_many_others(void)
{
	for (int i = 0; i < 5000; i++) {
		AUTO_FREE char *name = xprintf("file%d", i);

		look_up(name, 1, 1);
	}
}

static void set_up(void)
{
	table = inodes_new();
}

static void tear_down(void)
{
	inodes_free(table);
	ck_assert_int_eq(live_contents, 0);
}

START_TEST(a_child_keeps_its_forgotten_parents)
{
	struct inode *key = enter_dir(inodes_root(table), S("by-token"));
	struct inode *value = enter_dir(key, S("ecc"));
	uint64_t number = inode_number(value);
	AUTO_BUF path = { 0 };

	ck_assert_uint_eq(number, inode_child_number(key, S("ecc")));
	inodes_forget(table, key, 1);
	inode_path(value, &path);
	assert_text(buf_slice(&path), S("by-token/ecc"));
	inodes_forget(table, value, 1);
	key = enter_dir(inodes_root(table), S("by-token"));
	ck_assert_uint_eq(inode_number(enter_dir(key, S("ecc"))), number);
}
END_TEST

START_TEST(growth_keeps_the_inode_and_a_rewrite_does_not)
{
	struct inode *first = look_up("lines", 10, 1);

	ck_assert_ptr_eq(look_up("lines", 20, 1), first);

	struct inode *second = look_up("lines", 10, 1);

	ck_assert_ptr_ne(second, first);
	ck_assert_uint_ne(inode_number(second), inode_number(first));
	ck_assert_ptr_ne(look_up("lines", 10, 2), second);
}
END_TEST

START_TEST(an_overtaken_lookup_keeps_the_inode)
{
	uint64_t before = inodes_clock(table);
	struct inode *file = look_up("lines", 20, 1);

	ck_assert_ptr_eq(enter_file("lines", 10, 1, before), file);
}
END_TEST

START_TEST(only_open_and_recent_files_keep_their_content)
{
	struct inode *opened = look_up("count", 2, 1);
	AUTO_DROP const struct content *first = inodes_content(table, opened, NULL);

	ck_assert_ptr_nonnull(first);
	inodes_open(table, opened, first);

	struct inode *closed = look_up("count", 2, 2);

	look_up_many_others();
	ck_assert_int_lt(live_contents, 1000);
	ck_assert_ptr_null(inodes_content(table, closed, NULL));

	AUTO_DROP const struct content *still = inodes_content(table, opened, NULL);

	ck_assert_ptr_eq(still, first);
	inodes_close(table, opened);
	ck_assert_ptr_null(inodes_content(table, opened, NULL));
	ck_assert_ptr_eq(look_up("count", 2, 2), closed);
}
END_TEST

START_TEST(very_many_names_keep_their_inodes)
{
	enum { COUNT = 50000 };
	AUTO_FREE struct inode **all = xcalloc(COUNT, sizeof(struct inode *));
	struct inode *top = enter_dir(inodes_root(table), S("top"));
	AUTO_BUF path = { 0 };
	int wrong = 0;

	/* Each round finds the names of the last, but for a third that it forgot. */
	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < COUNT; i++) {
			AUTO_FREE char *name = xprintf("top/%0*d", i % 1000 ? i % 40 : 2000, i);
			struct inode *inode = enter_dir(top, slice_of(name + 4));

			path.len = 0;
			inode_path(inode, &path);
			wrong += (all[i] && all[i] != inode) ||
				 !slice_eq(buf_slice(&path), slice_of(name));
			if (all[i])
				inodes_forget(table, inode, 1);
			all[i] = inode;
		}
		for (int i = round; i < COUNT; i += 3)
			inodes_forget(table, TAKE(all[i]), 1);
	}
	ck_assert_int_eq(wrong, 0);
}
END_TEST

void unit_add(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, a_child_keeps_its_forgotten_parents);
	tcase_add_test(tests, very_many_names_keep_their_inodes);
	tcase_add_test(tests, growth_keeps_the_inode_and_a_rewrite_does_not);
	tcase_add_test(tests, an_overtaken_lookup_keeps_the_inode);
	tcase_add_test(tests, only_open_and_recent_files_keep_their_content);
}
