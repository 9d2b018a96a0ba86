/* Hands each line of a file to the state of the rank that printed it. */
#include "base/intern.h"
#include "formats/counters/nvidia/tool.h"
#include "parse/rank_label.h"

enum { SURE = 97, FEW_STRAYS = 3, RANK_LIMIT = 4096 };

struct streams {
	const struct gpu_format *format;
	const struct file_info *file;
	struct counters *writer;
	struct interner ranks;
	VEC(struct gpu_tool *) states; /* in the order of `ranks` */
};

static bool shows_own_line(const struct gpu_format *format, const struct file_head *head)
{
	/* A short file costs less to search for the opening line than to sample for any line. */
	vec_each(line, &head->few_lines)
		if (gpu_begins(format, line))
			return true;
	if (head->few_lines.len)
		return false;
	vec_each(text, &head->sample) {
		struct slice line = output_line_of(*text).unlabelled;

		if (line_is_banner(line) || format->begins(line) ||
		    (slice_trim(line).len && format->owns(line)))
			return true;
	}
	return false;
}

int gpu_probe(const struct gpu_format *format, const struct file_head *head,
	      const struct file_info *file)
{
	struct slice rest = head->text;
	size_t own = 0;
	size_t strays = 0;
	bool is_csv = slice_ends(slice_of(file->file_name), S(".csv"));

	if (!is_csv && !shows_own_line(format, head))
		return 0;
	for (struct slice text; slice_next(&rest, '\n', &text);) {
		struct output_line line = output_line_of(text);

		if (!slice_trim(line.unlabelled).len || line_is_banner(line.unlabelled))
			continue;
		if (gpu_begins(format, &line) || (own && format->owns(line.unlabelled)))
			own++;
		else
			strays++;
	}

	/* The plain table's reader would take these, and misread them. */
	bool tabular = strays <= own || is_csv;

	return own && (tabular || strays <= FEW_STRAYS) ? SURE : 0;
}

void *gpu_open(const struct gpu_format *format, const struct file_info *file)
{
	struct streams *s = NEW(struct streams);

	*s = (struct streams){ format, file, counters_new(file, format->name) };
	return s;
}

void gpu_close(void *state)
{
	struct streams *s = state;

	for (size_t i = 0; i < s->states.len; i++) {
		struct gpu_tool *t = s->states.at[i];

		s->format->release(t);
		buf_release(&t->rank);
		csv_row_release(&t->row);
		vec_release(&t->labels);
		free(t);
	}
	vec_release(&s->states);
	intern_release(&s->ranks);
	counters_free(s->writer);
	free(s);
}

/* The rank's state, or NULL if the tool has not begun there. */
static struct gpu_tool *state_of(struct streams *s, struct slice rank, struct slice line,
				 struct sink *sink)
{
	uint32_t id = intern_find(&s->ranks, rank);

	if (id < s->states.len)
		return s->states.at[id];
	if (!s->format->begins(line))
		return NULL;
	if (s->states.len == RANK_LIMIT) {
		sink_warn(sink, "more than the limit of 4,096 ranks; this one's are not counted");
		return NULL;
	}

	struct gpu_tool *t = xcalloc(1, s->format->state_bytes);

	t->writer = s->writer;
	buf_set(&t->rank, rank);
	intern(&s->ranks, rank);
	vec_push(&s->states, t);
	return t;
}

/* Finds the line's state, and takes the rank off the line. `[926] a@node1` has none. */
static struct gpu_tool *route(struct streams *s, struct slice *line, struct sink *sink)
{
	struct slice bare = *line;
	struct slice rank = rank_label_take(&bare).rank;
	struct gpu_tool *t = rank.len ? state_of(s, rank, bare, sink) : NULL;

	if (!t)
		return state_of(s, S(""), *line, sink);
	*line = bare;
	return t;
}

size_t gpu_read(void *state, const struct window *window, struct sink *sink)
{
	struct streams *s = state;

	counters_begin(s->writer, window, sink);
	for (size_t at = 0; at < window->count; at++) {
		struct slice line = without_bom(window->lines[at]);

		slice_chop(&line, S("\r"));
		sink_line(sink, at);

		struct gpu_tool *t = route(s, &line, sink);

		if (!t)
			continue;
		t->sink = sink;
		t->index = at;
		t->line = window->first_number + at;
		t->count++;
		t->own_file |= t->line == 1 && !s->file->has_job;
		s->format->take(t, line);
	}
	counters_end(s->writer);
	return window->count;
}
