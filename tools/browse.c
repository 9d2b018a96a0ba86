#include "tools/browse.h"

#include <stdio.h>

#include "base/buf.h"
#include "tools/command.h"
#include "tools/rewrite.h"

enum { READ_BYTES = 256 << 10, MOST_LINKS = 8 };

static int open_cursor(const struct node *node, struct cursor **out, struct error *err)
{
	AUTO_DROP struct content *content = NULL;

	TRY(node_content(node, &content, err));
	*out = cursor_open(content);
	return 0;
}

static void go_up(struct buf *path)
{
	const char *slash = path->len ? memrchr(path->at, '/', path->len) : NULL;

	path->len = slash ? (size_t)(slash - path->at) : 0;
}

/* Extends `path`, which holds no link, by the names in `rest`. */
static int walk(struct tree *tree, struct buf *path, struct slice rest, int links,
		struct error *err)
{
	for (struct slice name; slice_next(&rest, '/', &name);) {
		AUTO_DROP struct node *node = NULL;
		AUTO(cursor_close_p) struct cursor *cursor = NULL;
		struct slice target;

		if (slice_eq(name, S("..")))
			go_up(path);
		if (!name.len || slice_eq(name, S(".")) || slice_eq(name, S("..")))
			continue;
		if (path->len)
			buf_addc(path, '/');
		buf_add(path, name);
		TRY(tree_resolve(tree, buf_slice(path), &node, err));
		if (node_kind(node) != NODE_LINK)
			continue;
		if (links == MOST_LINKS)
			return error_set(err, ELOOP, "too many links");
		TRY(open_cursor(node, &cursor, err));
		TRY(cursor_read(cursor, 0, READ_BYTES, &target, err));
		go_up(path);
		TRY(walk(tree, path, target, links + 1, err));
	}
	return 0;
}

int browse_resolve(struct tree *tree, const char *given, struct node **out, struct error *err)
{
	AUTO_BUF path = { 0 };

	TRY(walk(tree, &path, slice_of(given), 0, err));
	return tree_resolve(tree, buf_slice(&path), out, err);
}

/* A failure to write ends these early, and main() reports it. */
static int print_file(struct cursor *cursor, struct error *err)
{
	struct slice bytes;

	for (uint64_t offset = 0;; offset += bytes.len) {
		TRY(cursor_read(cursor, offset, READ_BYTES, &bytes, err));
		if (!bytes.len || !fwrite(bytes.ptr, bytes.len, 1, stdout))
			return 0;
	}
}

static int print_listing(struct cursor *cursor, struct error *err)
{
	struct listed entry;
	uint64_t offset = 0;
	int found;

	while ((found = cursor_entry(cursor, &offset, &entry, err)) > 0)
		if (printf("%.*s\n", FMT(entry.name)) < 0)
			break;
	return found;
}

static int print(struct tree *tree, const char *given, enum node_kind wanted, struct error *err)
{
	AUTO_DROP struct node *node = NULL;
	AUTO(cursor_close_p) struct cursor *cursor = NULL;

	TRY(browse_resolve(tree, given, &node, err));
	if (node_kind(node) == NODE_DIR && wanted != NODE_DIR)
		return error_set(err, EISDIR, "it is a directory; `tallyfs ls` lists it");
	if (node_kind(node) != wanted) {
		puts(given); /* as ls does with a file */
		return 0;
	}
	TRY(open_cursor(node, &cursor, err));
	return wanted == NODE_DIR ? print_listing(cursor, err) : print_file(cursor, err);
}

int browse(char *store, char *const *paths, size_t count, enum node_kind wanted)
{
	AUTO(tree_close_p) struct tree *tree = NULL;
	struct error err;
	int status = EXIT_DONE;

	if (upgrade_stores(&store, 1, &err) < 0 ||
	    tree_open(store, &tree_defaults, &tree, &err) < 0)
		return command_failed(&err);
	for (size_t i = 0; i < count; i++) {
		if (print(tree, paths[i], wanted, &err) < 0) {
			fflush(stdout);
			complain("%s: %s (%s)", paths[i], err.text, strerror(err.code));
			status = EXIT_FAILED;
		}
	}
	return status;
}
