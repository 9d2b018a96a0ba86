#include "formats/counters/embedded.h"

enum { HEAD_BYTES = 64 << 10, USUAL_TOOLS = 16 };

struct tool {
	const struct reader *reader;
	void *state;
	bool begun;
	size_t first; /* its first line in the current window, or past the last */
};

struct embedded {
	const struct file_info *file;
	VEC(struct tool) tools;
};

static void *embedded_open(UNUSED struct slice head, const struct file_info *file)
{
	static const struct reader *const in_output[] = { &prometheus_in_output, &sadf_in_output,
							  &table_in_output };
	struct embedded *e = NEW(struct embedded);

	e->file = file;
	vec_reserve(&e->tools, USUAL_TOOLS);
	for (const struct reader *const *reader = readers; *reader; reader++)
		if ((*reader)->begins)
			vec_push(&e->tools, (struct tool){ *reader });
	for (size_t i = 0; i < COUNT_OF(in_output); i++)
		vec_push(&e->tools, (struct tool){ in_output[i] });
	return e;
}

static void embedded_close(void *state)
{
	struct embedded *e = state;

	vec_each(tool, &e->tools)
		if (tool->state)
			tool->reader->close(tool->state);
	vec_release(&e->tools);
	free(e);
}

static struct slice head_from(const struct window *window, size_t first)
{
	size_t last = first;

	while (last + 1 < window->count &&
	       (last == first || window->lines[last].ptr - window->lines[first].ptr < HEAD_BYTES))
		last++;
	return slice_between(window->lines[first].ptr, slice_end(window->lines[last]) + 1);
}

/* Each line is shown to all tools at once, while it is in the cache. */
static void find_beginnings(struct embedded *e, const struct window *window)
{
	vec_each(tool, &e->tools)
		tool->first = tool->begun ? 0 : window->count;
	for (size_t at = 0; at < window->count; at++) {
		struct output_line line = output_line_of(window->lines[at]);

		vec_each(tool, &e->tools)
			if (at < tool->first && tool->reader->begins(&line))
				tool->first = at;
	}
}

static void show(struct embedded *e, struct tool *tool, const struct window *window,
		 struct sink *sink)
{
	size_t at = tool->first;

	if (at == window->count)
		return;
	if (!tool->begun)
		tool->state = tool->reader->open(head_from(window, at), e->file);
	tool->begun = true;

	struct window rest = { window->lines + at, window->infos ? window->infos + at : NULL,
			       window->count - at, window->first_number + at,
			       window->last,       window->ahead };

	sink_shift(sink, (int64_t)at);
	tool->reader->read(tool->state, &rest, sink);
	sink_shift(sink, -(int64_t)at);
}

static size_t embedded_read(void *state, const struct window *window, struct sink *sink)
{
	struct embedded *e = state;

	find_beginnings(e, window);
	vec_each(tool, &e->tools)
		show(e, tool, window, sink);
	return window->count;
}

const struct reader embedded_reader = {
	.kind = READS_COUNTERS,
	.open = embedded_open,
	.close = embedded_close,
	.read = embedded_read,
};
