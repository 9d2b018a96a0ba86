/*
 * The input is a file that may be compressed, UTF-16, an archive, or those within each other.
 *
 * A second pass must give the same bytes.
 */
#include "fuzz.h"

enum { MOST_BYTES = 1 << 20 };

struct unpacking {
	struct slice input;
	const char *path;
};

/* Gives 0 at the end, the failure, or 1 if there is more than MOST_BYTES. */
static int read_all(struct input *in, size_t step, struct buf *out)
{
	while (out->len < MOST_BYTES) {
		ssize_t n = input_read(in, buf_room(out, step), step, &fuzz_error);

		if (n <= 0)
			return (int)n;
		require((size_t)n <= step);
		out->len += (size_t)n;
	}
	return 1;
}

/* A second pass, from the middle and in other steps, gives the same bytes and the same end. */
static int visit(void *context, struct input *in)
{
	const struct unpacking *u = context;
	AUTO_BUF first = { 0 };
	AUTO_BUF second = { 0 };
	int end = read_all(in, 1 << 16, &first);

	require(*in->name && *in->identity && !strchr(in->file_name, '/'));
	if (end > 0)
		return -E2BIG;
	if (!in->is_decoded && !strcmp(in->path, u->path))
		require(!end && slice_eq(buf_slice(&first), u->input));
	if (end == -EBADMSG)
		return 0;
	buf_add(&second, slice_head(buf_slice(&first), first.len / 2));
	must(input_rewind(in, second.len, &fuzz_error));
	input_last_pass(in);
	require(read_all(in, 509, &second) == end);
	require(slice_eq(buf_slice(&first), buf_slice(&second)));
	return 0;
}

static void skipped(UNUSED void *context, UNUSED bool failed, const char *message)
{
	require(*message);
}

static bool never(UNUSED void *context, UNUSED const char *name)
{
	return false;
}

void fuzz_archive(struct slice input)
{
	AUTO_FREE char *directory = fuzz_directory("archive");
	AUTO_FREE char *path = xprintf("%s/input", directory);
	struct input_progress progress = { 0 };
	const struct input_visitor visitor = { .context = &(struct unpacking){ input, path },
					       .file = visit,
					       .skipped = skipped,
					       .known = never,
					       .is_pattern = never,
					       .store = "/nonexistent",
					       .progress = &progress };

	fuzz_write(path, input);

	int status = input_walk(&path, 1, &visitor);

	require(status >= 0 || status == -E2BIG);
}
