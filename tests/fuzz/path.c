/*
 * Each line of the input is a path in a small store.
 *
 * Sizes must be exact, listed names must resolve, and `lines` must agree with `count` and
 * all/lines.
 */
#include "base/escape.h"
#include "fuzz.h"

static struct tree *tree;

static void close_tree(void)
{
	tree_close(tree);
}

static void open_tree(void)
{
	AUTO_FREE char *store = fuzz_store_of_examples("path");
	struct tree_options options = tree_defaults;

	options.cache = 4 << 20;
	must(tree_open(store, &options, &tree, &fuzz_error));
	require(!atexit(close_tree));
}

/* A selection's lines are some of all lines, in their order, and as many as its `count` says. */
static void check_lines(struct slice directory, struct slice lines)
{
	AUTO_FREE char *count_path = xprintf("%.*s/count", FMT(directory));
	AUTO_BUF all = { 0 };
	AUTO_BUF count = { 0 };
	uint64_t found = 0;
	uint64_t said;

	if (fuzz_view(tree, slice_of(count_path), &count) != NODE_FILE)
		return;
	must(fuzz_view(tree, S("all/lines"), &all));
	for (struct slice rest = buf_slice(&all), line, other; slice_next(&lines, '\n', &line);
	     found++)
		do
			require(slice_next(&rest, '\n', &other));
		while (!slice_eq(line, other));
	require(slice_to_u64(slice_trim(buf_slice(&count)), &said) && said == found);
}

/* What is listed resolves. One entry is tried, as some listings are long. */
static void check_listing(struct slice directory, struct slice names)
{
	AUTO_DROP struct node *node = NULL;
	struct slice rest = slice_from(names, slice_hash(directory, 0) % MAX(names.len, 1));
	struct slice name;

	slice_cut(&rest, '\n', &name);
	if (!slice_next(&rest, '\n', &name))
		return;

	AUTO_FREE char *path =
		xprintf("%.*s%s%.*s", FMT(directory), directory.len ? "/" : "", FMT(name));

	if (tree_resolve(tree, slice_of(path), &node, &fuzz_error) == -ENOENT)
		fuzz_fail(__FILE__, __LINE__, fuzz_error.text);
}

/* The kernel passes no other. */
static bool is_path(struct slice path)
{
	if (slice_has(path, '\0') || slice_ends(path, S("/")))
		return false;
	for (struct slice name; slice_next(&path, '/', &name);)
		if (!name.len)
			return false;
	return true;
}

static void try_path(struct slice given)
{
	AUTO_FREE char *copy = fuzz_copy(given, 0);
	AUTO_BUF content = { 0 };
	struct slice path = { copy, given.len };

	*fuzz_error.text = '\0';

	int kind = fuzz_view(tree, path, &content);

	if (kind == -EIO)
		must(kind);
	require(kind >= 0 || *fuzz_error.text);
	if (kind == NODE_DIR)
		check_listing(path, buf_slice(&content));
	if (kind == NODE_FILE && slice_chop(&path, S("/lines")))
		check_lines(path, buf_slice(&content));
}

void fuzz_path(struct slice input)
{
	if (!tree)
		open_tree();
	for (struct slice path; slice_next(&input, '\n', &path);)
		if (is_path(path))
			try_path(path);
}
