/* `events.jsonl`. Escapes change a row's length, so its size takes a pass over the text. */
#include "db/catalog/templates.h"
#include "db/segment/line_stamps.h"
#include "fs/views/event.h"
#include "fs/views/rows.h"
#include "jobs/joins.h"

enum { REPLACEMENT = 0xfffd };

struct mention {
	uint32_t line;
	uint32_t job; /* in `names` */
};

struct objects {
	struct event_memo memo;
	struct buf text;
	struct interner names;
	const struct segment *segment;
	VEC(struct mention) mentions; /* in its selected lines, by line and name, none twice */
};

static void objects_release(void *state)
{
	struct objects *o = state;

	event_memo_release(&o->memo);
	buf_release(&o->text);
	intern_release(&o->names);
	vec_release(&o->mentions);
}

/*
 * The length of the first character. Where there is none, *code is U+FFFD, for the longest run of
 * bytes that could have begun one: Unicode's advice, and what Python and browsers do.
 */
static size_t decode(struct slice text, uint32_t *code)
{
	const uint8_t *at = (const uint8_t *)text.ptr;
	size_t length = 2 + (*at >= 0xe0) + (*at >= 0xf0);
	uint8_t low = 0x80 + 0x20 * (*at == 0xe0) + 0x10 * (*at == 0xf0);
	uint8_t high = 0xbf - 0x20 * (*at == 0xed) - 0x30 * (*at == 0xf4);
	uint32_t value = *at & (0x7fU >> length);

	*code = *at < 0x80 ? *at : REPLACEMENT;
	if (*at < 0xc2 || *at > 0xf4)
		return 1;
	for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf) {
		if (i == text.len || at[i] < low || at[i] > high)
			return i;
		value = value << 6 | (at[i] & 0x3f);
	}
	*code = value;
	return length;
}

static void add_character(struct buf *out, uint32_t code, struct slice bytes)
{
	static const char *const named[] = {
		['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r", ['"'] = "\\\"", ['\\'] = "\\\\",
	};

	if (code < COUNT_OF(named) && named[code])
		buf_adds(out, named[code]);
	else if (code < 0xa0 || code == 0x2028 || code == 0x2029) /* some readers end lines there */
		buf_printf(out, "\\u%04x", code);
	else
		buf_add(out, code == REPLACEMENT ? S("\xef\xbf\xbd") : bytes);
}

static size_t plain_length(struct slice text)
{
	const uint64_t ones = UINT64_MAX / 255;
	size_t n = 0;

	/* Eight bytes at a time: each term sets a top bit if some byte is of its kind. */
	for (uint64_t x; n + sizeof(x) <= text.len; n += sizeof(x)) {
		memcpy(&x, text.ptr + n, sizeof(x));
		if ((x | (x + ones) | (x - ones * ' ') | ((x ^ ones * '"') - ones) |
		     ((x ^ ones * '\\') - ones)) &
		    ones * 0x80)
			break;
	}
	while (n < text.len && text.ptr[n] >= ' ' && text.ptr[n] <= '~' && text.ptr[n] != '"' &&
	       text.ptr[n] != '\\')
		n++;
	return n;
}

static void add_string(struct buf *out, struct slice text)
{
	buf_addc(out, '"');
	while (text.len) {
		size_t n = plain_length(text);
		uint32_t code;

		if (n) {
			buf_add(out, slice_head(text, n));
		} else {
			n = decode(text, &code);
			add_character(out, code, slice_head(text, n));
		}
		text = slice_from(text, n);
	}
	buf_addc(out, '"');
}

static int compare_mentions(const void *a, const void *b, void *names)
{
	const struct mention *x = a;
	const struct mention *y = b;

	return x->line != y->line
		       ? COMPARE(x->line, y->line)
		       : slice_compare(intern_text(names, x->job), intern_text(names, y->job));
}

static int add_mentions(const struct job *job, void *context, UNUSED struct error *err)
{
	const struct row_writer *w = context;
	const struct segment *segment = w->scan.segment;
	struct objects *o = w->state;
	uint32_t name = intern(&o->names, slice_of(job->name));

	vec_each(held, &job->claims) {
		uint64_t first = held->line - segment->id;

		for (uint32_t i = 0; first < segment->lines && i < held->claim.lines; i++)
			if (lineset_has(w->set, (uint32_t)first + i))
				vec_push(&o->mentions,
					 (struct mention){ (uint32_t)first + i, name });
	}
	return 0;
}

static int load_mentions(struct row_writer *w, struct error *err)
{
	struct objects *o = w->state;
	size_t kept = 0;

	if (o->segment == w->scan.segment)
		return 0;
	o->segment = NULL;
	o->mentions.len = 0;
	intern_clear(&o->names);
	TRY(jobs_in_lines(w->scan.snapshot, w->scan.segment, w->set, add_mentions, w, err));
	if (o->mentions.len > 1)
		qsort_r(o->mentions.at, o->mentions.len, sizeof(struct mention), compare_mentions,
			&o->names);
	vec_each(next, &o->mentions)
		if (!kept || compare_mentions(next, &o->mentions.at[kept - 1], &o->names))
			o->mentions.at[kept++] = *next;
	o->mentions.len = kept;
	o->segment = w->scan.segment;
	return 0;
}

static int mix_jobs(struct row_writer *w, uint64_t *digest, struct error *err)
{
	const struct objects *o = w->state;

	TRY(load_mentions(w, err));
	vec_each(mention, &o->mentions) {
		uint64_t serial;

		if (!lineset_has(w->set, mention->line))
			continue;
		TRY(line_serial(w->scan.snapshot->store, w->scan.segment, mention->line, &serial,
				err));
		*digest += slice_hash(intern_text(&o->names, mention->job), serial);
	}
	return 0;
}

/* The names of the jobs that a line names, as strings between commas. */
static int add_jobs(struct row_writer *w, uint32_t line, struct buf *out, struct error *err)
{
	const struct objects *o = w->state;

	TRY(load_mentions(w, err));

	const struct mention *at = o->mentions.at;
	size_t first = partition_point(i, o->mentions.len, at[i].line < line);

	for (size_t i = first; i < o->mentions.len && at[i].line == line; i++) {
		buf_adds(out, i > first ? "," : "");
		add_string(out, intern_text(&o->names, at[i].job));
	}
	return 0;
}

static int object_write(struct row_writer *w, uint32_t line, struct buf *out, struct error *err)
{
	struct objects *o = w->state;
	struct event event;
	uint32_t template;

	o->text.len = 0;
	TRY(scan_line(&w->scan, line, &o->text, err));
	TRY(event_read(&w->scan, line, &event, err));
	TRY(event_name_source(&o->memo, w->scan.snapshot, event.source, add_string, err));
	if (event.time == TIME_NONE) {
		buf_adds(out, "{\"time\":null,\"host\":");
	} else {
		buf_adds(out, "{\"time\":\"");
		event_add_time(&o->memo, out, event.time);
		buf_adds(out, "\",\"host\":");
	}
	if (event.host)
		add_string(out, intern_text(&w->scan.snapshot->hosts->names, event.host));
	else
		buf_adds(out, "null");
	buf_adds(out, ",\"level\":\"");
	buf_adds(out, level_name(event.level));
	buf_adds(out, "\",\"source\":");
	buf_add(out, buf_slice(&o->memo.source));
	buf_adds(out, ",\"line\":");
	buf_add_decimal(out, event.number);
	buf_adds(out, ",\"jobs\":[");
	TRY(add_jobs(w, line, out, err));
	TRY(scan_template(&w->scan, line, &template, err));
	buf_adds(out, "],\"template\":");
	buf_add_decimal(out, template);
	buf_adds(out, ",\"text\":");
	add_string(out, slice_head(buf_slice(&o->text), o->text.len - 1));
	buf_adds(out, "}\n");
	return 0;
}

static int objects_open(const struct node *node, struct content **out, struct error *err)
{
	static const struct row_format format = { "events.jsonl", sizeof(struct objects),
						  objects_release, object_write,
						  .mix_jobs = mix_jobs };

	return rows_open(node, &format, out, err);
}

const struct node_type events_json_type = { NODE_FILE, .open = objects_open };
