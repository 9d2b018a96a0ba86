/*
 * A file (struct fuzz_file) goes into a new store, and its lines, jobs and counters are read.
 *
 * The lines must read back unchanged, and no view may give EIO.
 */
#include "fuzz.h"
#include "ingest/decode/codec.h"

/* No decoder and no archive would take it. */
static bool is_plain(struct slice text)
{
	return !codec_of(text, S("")) && !slice_has(slice_head(text, HEAD_SIZE), '\0');
}

static void check_lines(struct tree *tree, struct slice text)
{
	AUTO_BUF lines = { 0 };

	must(fuzz_view(tree, S("all/lines"), &lines));

	struct slice stored = buf_slice(&lines);

	require(slice_ends(text, S("\n")) || slice_chop(&stored, S("\n")));
	require(slice_eq(stored, text));
}

static void read_views(struct tree *tree, const char *name)
{
	static const char *const views[] = { "status",           "all",
					     "all/events.jsonl", "all/histogram.svg",
					     "all/jobs.tsv",     "all/jobs-running.tsv",
					     "by-user",          "search/index.js" };
	static const char *const of_run[] = { "table.tsv", "per-cycle.tsv" };

	for (size_t i = 0; i < COUNT_OF(views); i++)
		must(fuzz_walk(tree, views[i], !strcmp(views[i], "all")));
	must(fuzz_walk(tree, "by-job", 2));
	must(fuzz_walk(tree, "metrics", 3));
	for (size_t i = 0; i < COUNT_OF(of_run); i++) {
		AUTO_FREE char *path = xprintf("metrics/by-run/%s/%s", name, of_run[i]);

		must(fuzz_walk(tree, path, 0));
	}
}

void fuzz_ingest(struct slice input)
{
	AUTO(fuzz_file_release) struct fuzz_file file;

	if (!fuzz_file_parse(input, &file))
		return;

	AUTO_FREE char *files = fuzz_directory("files");
	AUTO_FREE char *store = fuzz_directory("ingest");
	AUTO_FREE char *path = xprintf("%s/%s", files, file.name);
	AUTO(tree_close_p) struct tree *tree = NULL;
	const struct ingest_options options = { .threads = 1,
						.batch_bytes =
							file.window ? file.window * 256 : 1 << 16,
						.read = file.options };

	fuzz_write(path, file.text);

	bool whole = fuzz_store_add(store, path, &options);

	must(tree_open(store, &tree_defaults, &tree, &fuzz_error));
	if (whole && is_plain(file.text))
		check_lines(tree, file.text);
	read_views(tree, file.name);
}
