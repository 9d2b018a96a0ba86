/* Makes real stores, and reads them through the tree. */
#include "base/escape.h"
#include "base/zone.h"
#include "db/writer.h"
#include "fs/views/selection.h"
#include "fuzz.h"
#include "language/learn.h"

enum { READ_BYTES = 4093, MOST_BYTES = 4 << 20, MOST_WALKED = 12 };

static void say(UNUSED void *context, UNUSED enum severity severity, const char *message)
{
	require(*message);
}

bool fuzz_store_add(const char *store, const char *path, const struct ingest_options *options)
{
	AUTO(store_close_p) struct store *opened = NULL;
	AUTO_FREE char *operand = xstrdup(path);
	struct ingest_report report = { .say = say };

	zone_use("CET-1CEST,M3.5.0,M10.5.0/3");
	must(store_open(store, &(struct store_options){ .write = true, .create = true }, &opened,
			&fuzz_error));
	must(ingest_run(opened, &operand, 1, options, &report, &fuzz_error));
	return report.files_added == 1 && !report.failures;
}

static void study(const char *store, struct learned *record)
{
	AUTO(tree_close_p) struct tree *tree = NULL;
	AUTO_DROP struct node *node = NULL;
	AUTO_DROP struct selection *selection = NULL;
	AUTO_VOCABULARY *vocabulary = NULL;

	must(tree_open(store, &tree_defaults, &tree, &fuzz_error));
	must(tree_resolve(tree, S("all"), &node, &fuzz_error));
	must(node_selection(node, &selection, &fuzz_error));
	must(learn_vocabulary(selection, 400, &vocabulary, &fuzz_error));
	must(learn_record(selection, vocabulary, record, &fuzz_error));
}

static void learn(const char *path)
{
	AUTO_LEARNED record = { 0 };
	AUTO(store_close_p) struct store *store = NULL;
	AUTO(writer_close_p) struct writer *writer = NULL;

	study(path, &record);
	must(store_open(path, &(struct store_options){ .write = true }, &store, &fuzz_error));
	must(writer_open(store, true, &writer, &fuzz_error));
	writer_put_learned(writer, &record);
	must(writer_commit(writer, &fuzz_error));
}

char *fuzz_store_of_examples(const char *name)
{
	static const char *const examples[] = {
		"cluster/sacct-P.txt",     "cluster/slurmctld.log",
		"cluster/home/user1",      "stencil.csv",
		"cluster/slurmd-cn04.log", "../tests/fuzz/seeds/files/syslog",
	};
	static const char *const patterns[] = { "perf-%j.csv", NULL };
	const struct ingest_options options = { .threads = 1, .read.patterns = patterns };
	AUTO_FREE char *directory = fuzz_directory(name);
	char *store = xprintf("%s/store", directory);

	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		AUTO_FREE char *path = xprintf("%s/examples/%s", SOURCE_ROOT, examples[i]);

		fuzz_store_add(store, path, &options);
	}
	learn(store);
	return store;
}

static int read_names(struct cursor *cursor, struct buf *out)
{
	struct listed entry;
	uint64_t offset = 0;
	int found;

	while ((found = cursor_entry(cursor, &offset, &entry, &fuzz_error)) > 0) {
		require(entry.name.len && entry.name.len <= NAME_LIMIT);
		require(!slice_has(entry.name, '/') && !slice_has(entry.name, '\0'));
		buf_add(out, entry.name);
		buf_addc(out, '\n');
	}
	return found;
}

static int read_bytes(struct cursor *cursor, uint64_t size, struct buf *out)
{
	struct slice bytes;

	do {
		TRY(cursor_read(cursor, out->len, READ_BYTES, &bytes, &fuzz_error));
		buf_add(out, bytes);
	} while (bytes.len == READ_BYTES && out->len < MOST_BYTES);
	require(out->len == size || (out->len >= MOST_BYTES && size > out->len));

	size_t middle = out->len / 3;

	TRY(cursor_read(cursor, middle, middle, &bytes, &fuzz_error));
	/* No abort, as an edit with a right checksum can set a line's length against its text. */
	if (!slice_eq(bytes, slice_head(slice_from(buf_slice(out), middle), middle)))
		return error_set(&fuzz_error, EIO, "a read from the middle gives other bytes");
	return 0;
}

int fuzz_view(struct tree *tree, struct slice path, struct buf *out)
{
	AUTO_DROP struct node *node = NULL;
	AUTO_DROP struct content *content = NULL;

	out->len = 0;
	TRY(tree_resolve(tree, path, &node, &fuzz_error));
	TRY(node_content(node, &content, &fuzz_error));

	AUTO(cursor_close_p) struct cursor *cursor = cursor_open(content);

	TRY(node_kind(node) == NODE_DIR ? read_names(cursor, out)
					: read_bytes(cursor, content->mark.size, out));
	return (int)node_kind(node);
}

int fuzz_walk(struct tree *tree, const char *path, int depth)
{
	AUTO_BUF names = { 0 };
	int kind = fuzz_view(tree, slice_of(path), &names);
	struct slice rest = buf_slice(&names);
	struct slice name;

	if (kind != NODE_DIR || !depth)
		return kind == -EIO ? kind : 0;
	for (int n = 0; n < MOST_WALKED && slice_next(&rest, '\n', &name); n++) {
		AUTO_FREE char *child = xprintf("%s/%.*s", path, FMT(name));

		TRY(fuzz_walk(tree, child, depth - 1));
	}
	return 0;
}
