#include "ingest/overlap/keyed_text.h"

#include "base/wire.h"
#include "ingest/pipeline/trial.h"
#include "ingest/year/year_time.h"

enum { SAMPLE_BYTES = 2 << 10, SAMPLE_LINES = 4, STEP = 1 << 20 };

struct keying {
	struct keyed_text *out;
	const struct feed *feed;
	/* For a reader of records or counters, which has state: */
	struct feed *twin;
	struct batch *batch;
	uint32_t inherited;
};

static void keying_release(struct keying *k)
{
	if (k->batch)
		batch_free(k->batch);
	shared_drop(k->twin);
}

void keyed_text_release(struct keyed_text *text)
{
	vec_release(&text->lines);
}

static uint32_t seconds_of(struct stamp stamp, int64_t near)
{
	if (stamp.kind == STAMP_YEARLESS)
		stamp = stamp_in_year(&stamp, year_near(&stamp, near));
	if (stamp.kind == STAMP_LOCAL)
		zone_moments(stamp.seconds, &stamp.seconds, &(int64_t){ 0 });
	else if (stamp.kind != STAMP_UTC)
		return 0;
	return stamp.seconds > 0 && stamp.seconds <= UINT32_MAX ? (uint32_t)stamp.seconds : 0;
}

static struct line_info parse_alone(const struct feed *feed, struct slice line)
{
	struct line_info info = { 0 };

	feed_parse(feed, line, &info, &(struct sink){ .floor = INT64_MAX });
	return info;
}

uint32_t seconds_of_line(const struct feed *feed, struct slice line, int64_t near)
{
	IN_ZONE(feed->zone);

	return seconds_of(parse_alone(feed, line).stamp, near);
}

static void add_line(struct keying *k, struct slice line, const struct line_info *info)
{
	uint32_t seconds = seconds_of(info->stamp, k->out->near);

	if (k->feed->plan.format->kind == READS_COUNTERS) {
		k->inherited = seconds ? seconds : k->inherited;
		seconds = info->is_timeless ? 0 : k->inherited;
	}
	if (!k->out->first_host && info->host.len)
		k->out->first_host = slice_hash(info->host, 0);
	vec_push(&k->out->lines,
		 (struct keyed_line){ line_hash(line), seconds, .has_host = info->host.len,
				      .is_blank = !slice_trim(line).len,
				      .is_comment = slice_starts(line, S("#")) });
}

/* A reader ties what it finds in a record to the record's last line. */
static void mark_record_ends(struct keying *k, size_t first)
{
	struct error ignored; /* no line then counts as a repeat */
	struct wire value = { 0 };
	struct slice key;

	while (sorter_next(k->batch->facts, &key, &value.in, &ignored) > 0) {
		size_t line = first + get_uint(&value);

		if (line < k->out->lines.len)
			k->out->lines.at[line].ends_record = true;
	}
}

/* `text` is whole lines. Gives how many bytes of it were taken. */
static size_t add_text(struct keying *k, struct slice text, bool ends_file)
{
	size_t first = k->out->lines.len;
	struct slice rest = text;
	IN_ZONE(k->feed->zone);

	for (struct slice line; !k->twin && slice_cut(&rest, '\n', &line);) {
		struct line_info info = parse_alone(k->feed, line);

		add_line(k, line, &info);
	}
	if (!k->twin)
		return text.len;

	size_t taken = feed_try(k->twin, text, first + 1, ends_file, k->batch);

	for (uint32_t i = 0; i < k->batch->count; i++)
		add_line(k, k->batch->lines[i], &k->batch->infos[i]);
	if (k->feed->plan.format->kind == READS_RECORDS)
		mark_record_ends(k, first);
	return taken;
}

static struct keying keying_start(struct keyed_text *out, const struct feed *feed,
				  struct slice head)
{
	bool has_state = !feed_is_log(feed) || feed->plan.recorder == feed->plan.format;

	out->lines.len = 0;
	return (struct keying){ out, feed, has_state ? feed_twin(feed, head) : NULL,
				has_state ? batch_new() : NULL };
}

static struct slice whole_lines(struct slice text)
{
	const char *newline = text.len ? memrchr(text.ptr, '\n', text.len) : NULL;

	return newline ? slice_between(text.ptr, newline + 1) : S("");
}

void keyed_text_sample(struct keyed_text *out, const struct feed *feed, struct slice head)
{
	AUTO(keying_release) struct keying k = keying_start(out, feed, head);
	struct slice rest = head;
	struct slice line;

	for (int n = 0; n < SAMPLE_LINES || head.len - rest.len < SAMPLE_BYTES; n++)
		if (!slice_cut(&rest, '\n', &line))
			break;
	add_text(&k, whole_lines(slice_head(head, head.len - rest.len)), true);
}

int keyed_text_read(struct keyed_text *out, const struct feed *feed, struct slice head,
		    struct input *in, struct error *problem)
{
	AUTO(keying_release) struct keying k = keying_start(out, feed, head);
	AUTO_BUF text = { 0 };

	TRY(input_rewind(in, 0, problem));
	for (bool ended = false; !ended;) {
		size_t step = MAX(STEP, text.len);
		ssize_t n = input_read(in, buf_room(&text, step + 1), step, problem);

		if (n < 0 && n != -ENODATA)
			return (int)n;
		ended = n <= 0;
		text.len += ended ? 0 : (size_t)n;
		if (ended && text.len && text.at[text.len - 1] != '\n' && !in->may_grow)
			buf_addc(&text, '\n');
		for (size_t taken = 1; taken && text.len;) {
			struct slice lines = whole_lines(buf_slice(&text));

			taken = lines.len ? add_text(&k, lines, ended) : 0;
			buf_consume(&text, taken);
		}
		if (text.len > 2 * (size_t)LINE_LIMIT)
			break; /* what follows is compared with nothing */
	}
	return 0;
}
