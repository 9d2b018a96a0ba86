#include "formats/logs/layers/wrapped.h"

#include "formats/logs/common.h"
#include "formats/logs/layers/layer.h"
#include "formats/logs/slurm.h"

enum { RUNTIME_DIGITS = 9 }; /* in the fraction of a time that kubectl or docker put there */

extern const struct reader general_reader;

static struct peeled_line unwrap(struct slice line, unsigned wrappers)
{
	struct peeled_line p = peeled_start(line);

	peeled_enter(&p, line_content(line));
	peel_layers(&p, wrappers);
	/* `grep --color` may have marked a wrapper. */
	if (wrappers & ~p.found && log_needs_stripping(line)) {
		peeled_release(&p);
		p = peeled_start(line);
		peeled_enter(&p, line_content(line));
		peeled_enter_plain(&p);
		peel_layers(&p, wrappers);
	}
	return p;
}

/* Whether the message has a header or fields of its own. */
static bool is_a_log_line(struct slice message)
{
	AUTO_PEELED p = peeled_start(message);

	peel_layers(&p, INNER_LAYERS);
	return p.found & ~(unsigned)(LAYER_RANK | LAYER_COMPOSE);
}

/* A time may be the program's own, and a name and a bar may start a row of a table. */
static unsigned without_doubtful(const struct peeled_line *p)
{
	struct slice rest = p->message;
	unsigned doubtful = 0;

	if (p->info.fraction.len != RUNTIME_DIGITS || level_from_word(log_take_word(&rest)))
		doubtful |= LAYER_TIMESTAMPS;
	if (p->found & LAYER_COMPOSE && slice_find(p->message, S(" | ")))
		doubtful |= LAYER_COMPOSE;
	return p->found & doubtful && !is_a_log_line(p->message) ? p->found & ~doubtful : p->found;
}

static bool is_syslog(struct slice line)
{
	AUTO_PEELED p = peeled_start(line_content(line));

	peel_layers(&p, LAYER_SYSLOG);
	return p.found;
}

unsigned wrappers_find(const struct file_head *head)
{
	size_t counts[LAYER_COUNT] = { 0 };
	size_t lines = 0;
	unsigned wrappers = 0;

	vec_each(line, &head->sample) {
		AUTO_PEELED p = unwrap(*line, RUNTIME_WRAPPERS | LAYER_COMPOSE | TASK_LABELS);

		lines += line_content(*line).len > 0;
		for (unsigned found = without_doubtful(&p); found; found &= found - 1)
			counts[__builtin_ctz(found)]++;
	}
	for (unsigned i = 0; i < LAYER_COUNT; i++)
		wrappers |= counts[i] * 2 > lines ? 1U << i : 0;
	/* Syslog may have nanoseconds too. */
	return wrappers == LAYER_TIMESTAMPS && head_shows(head, is_syslog) ? 0 : wrappers;
}

/* A string of JSON may hold several lines, and must stay one. */
static void add_unwrapped(struct buf *out, struct slice line, unsigned wrappers)
{
	AUTO_PEELED p = unwrap(line, wrappers);

	for (struct slice part; slice_next(&p.message, '\n', &part);) {
		buf_add(out, part);
		buf_adds(out, p.message.len ? " " : "");
	}
	buf_addc(out, '\n');
}

void unwrap_lines(struct slice lines, unsigned wrappers, struct buf *out)
{
	for (struct slice line; slice_next(&lines, '\n', &line);)
		add_unwrapped(out, line, wrappers);
}

static unsigned wrappers_for(const struct reading_plan *plan, const struct reader *reader)
{
	return reader_is_for_logs(reader) ? plan->wrappers
					  : plan->wrappers & ~(unsigned)TASK_LABELS;
}

void *wrapped_open(const struct reading_plan *plan, const struct reader *reader, struct slice head,
		   const struct file_info *file)
{
	AUTO_BUF text = { 0 };

	unwrap_lines(head, wrappers_for(plan, reader), &text);
	return reader->open(buf_slice(&text), file);
}

static void learn_from_reader(struct peeled_line *p, const struct line_info *inner)
{
	if (!p->info.host.len)
		p->info.host_is_subject = inner->host_is_subject;
	peeled_learn(p, inner, false);
}

/* For a line of no format that the whole file has. Several programs may print to one log. */
static void parse_any(struct peeled_line *p, const void *layout, struct sink *sink)
{
	struct line_info inner = { 0 };
	unsigned wrappers = p->found;

	peel_layers(p, LAYER_SYSLOG | LAYER_SLURM_TAG | LAYER_SLURM_HEADER);
	if (p->found != wrappers || slurm_is_daemon(p->program)) {
		peel_layers(p, INNER_LAYERS);
		peeled_finish(p);
		return;
	}
	general_reader.parse(layout, p->message, &inner, sink);
	learn_from_reader(p, &inner);
}

void wrapped_parse(const struct reading_plan *plan, const void *state, struct slice line,
		   struct line_info *info, struct sink *sink)
{
	AUTO_PEELED p = unwrap(line, plan->wrappers);
	bool is_labelled = p.info.host.len && !(p.found & LAYER_ENVELOPE);
	struct line_info inner = { 0 };

	peeled_warn(&p, sink);
	if (plan->parser == &general_reader) {
		parse_any(&p, state, sink);
	} else if (plan->parser) {
		plan->parser->parse(state, p.message, &inner, sink);
		if (inner.stamp.kind || inner.head_len || inner.host.len)
			learn_from_reader(&p, &inner);
		else
			parse_any(&p, NULL, sink);
		p.info.level = p.info.level ? p.info.level : inner.level;
	}
	*info = p.info;
	/* One task's host is not that of the next line. */
	info->host_is_subject |= is_labelled;
}

size_t wrapped_read(const struct reading_plan *plan, void *state, const struct window *window,
		    struct sink *sink)
{
	AUTO_BUF text = { 0 };
	AUTO_FREE struct slice *lines = xcalloc(window->count + 1, sizeof(*lines));
	struct window inner = { lines, window->infos, window->count, window->first_number,
				window->last };

	for (size_t i = 0; i < window->count; i++)
		add_unwrapped(&text, window->lines[i], wrappers_for(plan, plan->recorder));

	struct slice rest = buf_slice(&text);

	for (size_t i = 0; i < window->count; i++)
		slice_next(&rest, '\n', &lines[i]);

	size_t done = plan->recorder->read(state, &inner, sink);

	/* The copy is gone when these are used. */
	for (size_t i = 0; window->infos && i < window->count; i++) {
		struct line_info *info = &window->infos[i];

		if (info->host.len)
			info->host = log_keep_host(info->host);
		info->fraction = S("");
		info->head_len = 0;
	}
	return done;
}
