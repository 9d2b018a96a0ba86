/* Any other text: finds the times and levels of programs' logs and of job output. */
#include <stdlib.h>

#include "formats/logs/layers/layer.h"
#include "formats/logs/line_layout.h"
#include "parse/time/scan.h"

/* Messages that carry their own time, wherever they stand: the sign, and what precedes the time. */
static const struct {
	const char *sign, *lead;
	char rare;      /* a byte of the sign that few lines have, to spare them the search */
	bool ends_head; /* or else the time stands inside the message */
} timed_messages[] = {
	{ ":::MLL", "\"time_ms\": ", 'M' },
	{ "*** JOB ", " CANCELLED AT ", '*' },
	{ "*** STEP ", " CANCELLED AT ", '*' },
	{ " msg=audit(", "audit(", '(', true },
};

static void find_timed_message(struct slice line, struct line_info *info)
{
	for (size_t i = 0; i < COUNT_OF(timed_messages); i++) {
		struct slice lead = slice_of(timed_messages[i].lead);
		const char *sign = slice_has(line, timed_messages[i].rare)
					   ? slice_find(line, slice_of(timed_messages[i].sign))
					   : NULL;
		const char *at =
			sign ? slice_find(slice_between(sign, slice_end(line)), lead) : NULL;

		if (!at)
			continue;

		struct slice rest = slice_between(at + lead.len, slice_end(line));

		if (stamp_take(&rest, &info->stamp, &info->fraction) ||
		    stamp_take_epoch(&rest, &info->stamp, &info->fraction)) {
			log_end_head(info, line, timed_messages[i].ends_head ? rest : line);
			if (slice_skip(&line, S("node="))) /* auditd with a name_format */
				info->host = log_take_word(&line);
			return;
		}
	}
}

/* Takes the time, host and level that stand where the layout has them, as a layer. */
static bool peel_by_layout(struct peeled_line *p, const struct line_layout *layout,
			   struct sink *sink)
{
	struct slice text = p->message;
	enum level priority = line_layout_take_priority(&text);
	struct time_sighting seen;
	bool timed = line_layout_find_time(layout, text, &seen);
	struct line_info said = { .host = line_layout_find_label(layout, text, timed) };

	if (!timed) {
		peeled_learn(p, &said, false);
		return false;
	}
	said.stamp = seen.stamp;
	said.fraction = seen.fraction;
	said.level = priority ? priority : line_layout_find_level(layout, &seen);
	if (!said.host.len)
		said.host = line_layout_find_host(layout, &seen);
	log_end_head(&said, p->message, seen.rest);
	if (sink && !p->info.stamp.kind)
		date_orders_warn(&layout->orders, &seen.doubt, sink);
	peeled_learn(p, &said, false);
	peeled_enter(p, seen.rest);
	skip_char(&p->message, ' ');
	return true;
}

/* Not const, as a layout notes that it has warned of the order of dates. */
static struct line_layout no_layout;

bool peel_own_time(struct peeled_line *p)
{
	char first = *p->message.ptr;
	bool may_be_level = is_letter(first) && first < 'a' && peek(p->message, 2) < 'a';

	return (is_digit(first) || first == '[' || may_be_level ||
		log_has_clock(p->message, 3 * (size_t)LANES)) &&
	       peel_by_layout(p, &no_layout, NULL);
}

/* `state` is NULL for a stray line in a file of another format. */
static bool read_line(const void *state, struct slice line, struct line_info *info,
		      struct sink *sink)
{
	/* Amid other text, any other layer may be a quotation or a row of a table. */
	const unsigned unmistakable =
		LAYER_CRI | LAYER_ENVELOPE | LAYER_POD | LAYER_RANK | LAYER_JSON | LAYER_LOGFMT;
	const unsigned within_wrappers =
		unmistakable | LAYER_SYSLOG | LAYER_SLURM_TAG | LAYER_SLURM_HEADER;
	AUTO_PEELED p = peeled_start(line);

	peel_layers(&p, unmistakable);
	if (p.found)
		peel_layers(&p, within_wrappers);

	/* One task's host is not that of the next line. */
	bool has_wrapped_host = p.info.host.len;

	if (!(p.barred & LAYER_OWN_TIME) &&
	    peel_by_layout(&p, state && !p.is_quoted ? state : &no_layout, sink) && !p.info.level) {
		p.found |= LAYER_OWN_TIME;
		peel_layers(&p, INNER_LAYERS & ~(unsigned)LAYER_COMPOSE);
	}
	*info = peeled_finish(&p);
	info->host_is_subject |= has_wrapped_host;
	return info->stamp.kind;
}

/* A progress bar rewrites its line, and a message lands after the last of its returns. */
static void read_after_return(const void *state, struct slice line, struct line_info *info,
			      struct sink *sink)
{
	struct line_info last = { 0 };

	slice_chop(&line, S("\r"));

	const char *at = line.len ? memrchr(line.ptr, '\r', line.len) : NULL;

	if (!at)
		return;
	log_read(read_line, state, slice_between(at + 1, slice_end(line)), &last, sink);
	info->stamp = last.stamp;
	info->level = last.level ? last.level : info->level;
}

static void general_parse(const void *state, struct slice line, struct line_info *info,
			  struct sink *sink)
{
	if (log_read(read_line, state, line, info, sink))
		return;
	read_after_return(state, line, info, sink);
	if (!info->stamp.kind)
		find_timed_message(line, info);
}

/* A job's first error may come long after the head, so no text is turned down. */
static int general_probe(UNUSED const struct file_head *head, UNUSED const struct file_info *file)
{
	return 2;
}

static void *general_open(struct slice head, const struct file_info *file)
{
	struct line_layout *layout = NEW(struct line_layout);

	line_layout_learn(layout, head, file);
	return layout;
}

const struct reader general_reader = {
	.name = "log",
	.summary = "any other text, with the times and levels that it shows",
	.probe = general_probe,
	.open = general_open,
	.close = free,
	.parse = general_parse,
};
