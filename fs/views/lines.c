/* `lines`. Its size comes from totals and the column of lengths, and so does a seek. */
#include "fs/views/selection.h"

struct lines {
	struct content content;
	struct selection *selection;
};

struct position {
	struct scan scan;
	struct lineset set;
	size_t span;
	uint32_t line;   /* the next to write, or SEGMENT_LINES at the end of the span */
	uint64_t offset; /* of that line */
};

static const struct selection *selection_of(const struct content *content)
{
	return ((const struct lines *)content)->selection;
}

static size_t span_at(const struct selection *selection, uint64_t offset)
{
	return partition_point(i, selection->spans.len, selection->spans.at[i].bytes_end <= offset);
}

static void *lines_open_cursor(const struct content *content)
{
	struct position *p = xmalloc(sizeof(*p));

	p->scan = (struct scan){ selection_of(content)->snapshot };
	p->line = SEGMENT_LINES;
	return p;
}

static void lines_close_cursor(void *state)
{
	scan_release(&((struct position *)state)->scan);
	free(state);
}

/* Moves to the line that holds the byte at `offset`. */
static int seek(const struct selection *selection, struct position *p, uint64_t offset,
		struct error *err)
{
	size_t span = span_at(selection, offset);

	if (p->line == SEGMENT_LINES || span != p->span || offset < p->offset) {
		p->line = SEGMENT_LINES;
		TRY(selection_span(selection, span, &p->scan, &p->set, err));
		p->span = span;
		p->line = lineset_next(&p->set, 0);
		p->offset = selection_before(selection, span).bytes_end;
	}
	while (p->offset < offset && p->line < SEGMENT_LINES) {
		uint32_t length;

		TRY(scan_value(&p->scan, COLUMN_LENGTH, p->line, &length, err));
		if (p->offset + length > offset)
			break;
		p->offset += length;
		p->line = lineset_next(&p->set, p->line + 1);
	}
	return 0;
}

static int lines_fill(const struct content *content, void *state, uint64_t offset, size_t wanted,
		      struct buf *out, uint64_t *start, struct error *err)
{
	const struct selection *selection = selection_of(content);
	struct position *p = state;

	TRY(seek(selection, p, offset, err));
	*start = p->offset;
	buf_room(out, MIN(wanted, content->mark.size - offset) + 1024);
	while (p->line < SEGMENT_LINES && p->offset < offset + wanted) {
		size_t had = out->len;

		TRY(scan_line(&p->scan, p->line, out, err));
		p->offset += out->len - had;
		p->line = lineset_next(&p->set, p->line + 1);
	}
	if (p->line == SEGMENT_LINES && p->offset != selection->spans.at[p->span].bytes_end)
		return error_set(err, EIO, "the lengths of some lines disagree with their text");
	return 0;
}

static size_t lines_cost(const struct content *content)
{
	return selection_cost(selection_of(content));
}

static bool lines_continue(const struct content *content, struct mark earlier)
{
	const struct selection *selection = selection_of(content);
	struct span before = selection_before(selection, span_at(selection, earlier.size));

	return before.bytes_end == earlier.size && before.digest == earlier.digest;
}

static void lines_free(void *object)
{
	shared_drop(((struct lines *)object)->selection);
	free(object);
}

static int lines_open(const struct node *node, struct content **out, struct error *err)
{
	static const struct content_type type = { lines_open_cursor, lines_close_cursor,
						  lines_fill,        lines_cost,
						  lines_continue,    .parallel = true };
	struct selection *selection;

	TRY(node_selection(node, &selection, err));

	struct lines *lines = NEW(struct lines);

	lines->selection = selection;
	lines->content = (struct content){
		.type = &type,
		.mark = { selection->total.bytes_end, selection->total.digest },
		.batch_time = selection->batch_time,
		.grows = true,
	};
	shared_init(&lines->content.shared, lines_free);
	*out = &lines->content;
	return 0;
}

const struct node_type lines_type = { NODE_FILE, .open = lines_open };
