/* The pipeline with tiny batches, so that lines and records meet every kind of boundary. */
#include "unit.h"

#include <stdio.h>

#include "fs/tree.h"
#include "ingest/ingest.h"

static struct error err;

static void say(UNUSED void *context, enum severity severity, const char *message)
{
	ck_assert_msg(severity != SEVERITY_FAILURE, "%s", message);
}

static void ingest(const char *dir, struct slice text)
{
	AUTO_FREE char *file = xprintf("%s/table.csv", dir);
	AUTO_FREE char *path = xprintf("%s/store", dir);
	AUTO(store_close_p) struct store *store = NULL;
	struct ingest_options options = { .threads = 1 + (unsigned)unit_random(3),
					  .batch_bytes = 16 << unit_random(9) };
	struct ingest_report report = { .say = say };
	FILE *out = fopen(file, "we");

	ck_assert(out && fwrite(text.ptr, 1, text.len, out) == text.len && !fclose(out));
	must(store_open(path,
			&(struct store_options){ .write = true, .create = true, .map_step = 1 },
			&store, &err));
	must(ingest_run(store, &file, 1, &options, &report, &err));
}

static void read_view(const char *dir, const char *view, struct buf *out)
{
	AUTO_FREE char *path = xprintf("%s/store", dir);
	AUTO(tree_close_p) struct tree *tree = NULL;
	AUTO_DROP struct node *node = NULL;
	AUTO_DROP struct content *content = NULL;
	struct slice bytes;

	must(tree_open(path, &tree_defaults, &tree, &err));
	must(tree_resolve(tree, slice_of(view), &node, &err));
	must(node_content(node, &content, &err));

	AUTO(cursor_close_p) struct cursor *cursor = cursor_open(content);

	must(cursor_read(cursor, 0, SIZE_MAX, &bytes, &err));
	buf_set(out, bytes);
}

START_TEST(a_file_that_grows_by_any_steps_is_stored_as_if_at_once)
{
	static const char *const views[] = { "all/lines", "metrics/by-run/table.csv/values.tsv",
					     "metrics/by-run/table.csv/stats.tsv" };
	AUTO_FREE char *by_steps = xstrdup(unit_directory());
	AUTO_FREE char *at_once = xstrdup(unit_directory());
	AUTO_BUF text = { 0 };

	buf_adds(&text, "kernel,cycles,instructions\n");
	for (int row = 0; row < 150; row++)
		buf_printf(&text, "%s,%d,%d\n", row % 9 == 8 ? "\"two\nlines\"" : "gemm",
			   (int)unit_random(1000000), (int)unit_random(100));
	for (size_t size = 200; size < text.len;
	     size += unit_random(3) ? unit_random(8) : unit_random(600))
		ingest(by_steps, slice_head(buf_slice(&text), size));
	ingest(by_steps, buf_slice(&text));
	ingest(at_once, buf_slice(&text));
	for (size_t i = 0; i < COUNT_OF(views); i++) {
		AUTO_BUF actual = { 0 };
		AUTO_BUF expected = { 0 };

		read_view(by_steps, views[i], &actual);
		read_view(at_once, views[i], &expected);
		assert_text(buf_slice(&actual), i ? buf_slice(&expected) : buf_slice(&text));
	}
}

void unit_add(TCase *tests)
{
	tcase_add_test(tests, a_file_that_grows_by_any_steps_is_stored_as_if_at_once);
}
