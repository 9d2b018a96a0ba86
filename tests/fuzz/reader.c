/*
 * A file (struct fuzz_file) goes to every probe, to the readers that it is detected for, and to one
 * more from the table as if by --format. No store is made, so this is far quicker than `ingest`.
 *
 * Readers must stay within their window, and their claims must decode.
 */
#include "facts/counter/value.h"
#include "facts/job/claim.h"
#include "facts/node/report.h"
#include "fuzz.h"
#include "ingest/pipeline/job_lines.h"

struct reading {
	struct feed feed;
	struct batch *batch;
	struct file_part part;
};

static void check_info(struct slice line, const struct line_info *info)
{
	require(info->level <= LEVEL_FATAL && info->stamp.nanos < 1000000000);
	require(!info->fraction.len ||
		(info->fraction.ptr >= line.ptr && slice_end(info->fraction) <= slice_end(line)));
	fuzz_touch(info->host);
}

/* The window's text has a place of its own, which is gone when the reader is next called. */
static size_t offer(struct reading *r, uint32_t first, uint32_t count)
{
	struct batch *batch = r->batch;
	const struct slice *given = batch->lines + first;
	struct slice text = slice_between(given->ptr, slice_end(given[count - 1]) + 1);
	AUTO_FREE char *copy = fuzz_copy(text, 0);
	AUTO_FREE struct slice *lines = xcalloc(count, sizeof(*lines));
	AUTO_FREE struct line_info *infos = xcalloc(count, sizeof(*infos));
	struct window window = { lines, infos, count, first + 1, first + count == batch->count };
	struct sink sink = { batch, &r->part, first, first };

	for (uint32_t i = 0; i < count; i++)
		lines[i] = (struct slice){ copy + (given[i].ptr - text.ptr), given[i].len };

	size_t done = plan_read(&r->feed.plan, r->feed.recorder_state, &window, &sink);

	require(window.last ? done == count : done <= count);
	require(!memcmp(copy, text.ptr, text.len));
	for (size_t i = 0; i < done; i++)
		check_info(lines[i], &infos[i]);
	return done;
}

static void read_windows(struct reading *r, size_t step)
{
	for (uint32_t done = 0, end = 0; done < r->batch->count;) {
		end = (uint32_t)MIN(end + MAX(step, (end - done) / 2), r->batch->count);
		done += (uint32_t)offer(r, done, end - done);
	}
}

static void parse_line(struct reading *r, uint32_t index)
{
	struct slice line = r->batch->lines[index];
	AUTO_FREE char *copy = fuzz_copy((struct slice){ line.ptr, line.len + 1 }, 0);
	struct sink sink = { r->batch, &r->part, .line = index };
	struct line_info info = { 0 };

	line.ptr = copy;
	feed_parse(&r->feed, line, &info, &sink);
	check_info(line, &info);
	r->batch->parsed[index] = (struct parsed_line){ .head_len = info.head_len };
}

/* Blocks of values are decoded from a store, so `ingest` has those. */
static void check_fact(enum fact_table table, struct slice key, struct slice value)
{
	AUTO(arena_release) struct arena arena = { 0 };

	require(table < FACT_TABLES);
	if (table_has_claims(table))
		require(claim_decode(key, value, &arena, &(struct claim){ 0 }));
	if (table == FACT_NODE)
		require(node_report_decode(key, value, &(struct node_report){ 0 }));
}

static void check_facts(struct batch *batch)
{
	struct slice key;
	struct wire value = { 0 };

	require(!batch->failure.code);
	while (sorter_next(batch->facts, &key, &value.in, &fuzz_error) > 0) {
		require(get_uint(&value) < batch->count);
		check_fact((enum fact_table)key.ptr[0], slice_from(key, 1), value.in);
	}
}

static void *open_state(const struct reader *reader, struct slice text, const struct feed *feed)
{
	AUTO_FREE char *head = fuzz_copy(text, 0);

	return plan_open(&feed->plan, reader, (struct slice){ head, text.len }, &feed->info);
}

static void read_file(const struct fuzz_file *file, struct slice text, struct batch *batch)
{
	struct reading r = { { .path = "input",
			       .origin = { (char *)file->name },
			       .info = { 0, file->name, file->name, &file->options } },
			     batch,
			     { &r.feed, .count = batch->count, .number = 1, .file_line = 1 } };
	struct feed *feed = &r.feed;

	name_pattern_match(NULL, slice_of(file->name), &feed->info.name);
	file_find_job(&feed->info);
	feed->plan = reader_plan(text, &feed->info);
	feed->parser_state = open_state(feed->plan.parser, text, feed);
	feed->recorder_state = open_state(feed->plan.recorder, text, feed);
	if (feed->plan.recorder)
		read_windows(&r, file->window ? file->window : batch->count);
	for (uint32_t i = 0; i < batch->count; i++)
		parse_line(&r, i);
	attribute_lines(batch, &r.part);
	check_facts(batch);
	if (feed->parser_state)
		feed->plan.parser->close(feed->parser_state);
	if (feed->recorder_state)
		feed->plan.recorder->close(feed->recorder_state);
	buf_release(&r.part.warning_text);
}

static void read_text(const struct fuzz_file *file, struct slice text)
{
	static struct batch *batch;
	struct slice line;

	batch = batch ? batch : batch_new();

	struct receipt receipt = batch_empty(batch);

	receipt_release(&receipt);
	for (struct slice rest = text;
	     batch->count < SEGMENT_LINES && slice_next(&rest, '\n', &line);)
		batch->lines[batch->count++] = line;
	read_file(file, text, batch);
}

void fuzz_reader(struct slice input)
{
	AUTO(fuzz_file_release) struct fuzz_file file;
	size_t count = 0;

	if (!fuzz_file_parse(input, &file) || !file.text.len)
		return;

	size_t missing_lf = !slice_ends(file.text, S("\n"));
	AUTO_FREE char *copy = fuzz_copy(file.text, missing_lf);
	struct slice text = { copy, file.text.len + missing_lf };

	copy[text.len - 1] = '\n';
	read_text(&file, text);
	while (readers[count])
		count++;
	for (size_t i = 0; i < count && !file.options.line_regex; i++) {
		file.options.format = readers[i]->name;
		if ((fuzz_every_way || i == input.len % count) &&
		    strcmp(readers[i]->name, "regex") != 0)
			read_text(&file, text);
	}
}
