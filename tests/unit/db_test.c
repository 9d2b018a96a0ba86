/* The codecs, and segments through a real store against a search of the plain text. */
#include "unit.h"

#include <fcntl.h>
#include <unistd.h>

#include "db/build/builder.h"
#include "db/codec/column.h"
#include "db/segment/line_stamps.h"
#include "db/writer.h"
#include "facts/facts.h"
#include "query/selection.h"

static struct error err;

START_TEST(columns_round_trip_and_refuse_every_truncation)
{
	static const uint64_t bounds[] = { 1, 3, 300, 70000, UINT32_MAX };
	uint32_t values[PAGE_LINES] = { 0 };
	uint32_t decoded[PAGE_LINES + COLUMN_SLACK];

	for (int round = 0; round < 60; round++) {
		size_t count = 1 + unit_random(round % 2 ? PAGE_LINES : 40);
		uint64_t bound = bounds[round % COUNT_OF(bounds)];
		uint64_t drawn = 0;
		AUTO_BUF coded = { 0 };

		for (size_t i = 0; i < count; i++) {
			drawn = round % 4 && unit_random(20) ? drawn : unit_random(bound);
			values[i] = (uint32_t)(round % 3 == 0   ? drawn
					       : round % 3 == 1 ? drawn / 1000 * 1000
								: i + drawn % 3);
		}

		struct page_part whole = { (uint32_t)count, { 0, (uint32_t)count } };

		column_encode(&coded, values, count);
		buf_room(&coded, TEXT_SLACK);
		ck_assert(column_decode(buf_slice(&coded), decoded, whole));
		ck_assert_mem_eq(values, decoded, count * sizeof(*values));
		for (size_t len = 0; len < coded.len; len += 1 + len / 50)
			ck_assert(!column_decode((struct slice){ coded.at, len }, decoded, whole));
	}
}

/* Bursts that stand still, count up or jump about, so that every form of page comes up. */
static void draw_bursts(uint32_t *values, uint32_t count, uint32_t limit, uint32_t longest)
{
	for (uint32_t i = 0, left = 0, step = 0; i < count; i++, left--) {
		values[i] = (uint32_t)(left ? (values[i - 1] + step) % limit : unit_random(limit));
		step = left ? step : (uint32_t)unit_random(3);
		left = left ? left : 1 + (uint32_t)unit_random(longest);
	}
}

START_TEST(any_part_of_a_page_decodes_and_matches_alone)
{
	enum { LIMIT = 5000 };
	uint32_t values[PAGE_LINES];
	uint32_t decoded[PAGE_LINES + COLUMN_SLACK];
	uint8_t marks[LIMIT];
	unsigned forms = 0;

	for (uint32_t i = 0; i < LIMIT; i++)
		marks[i] = !unit_random(i < LIMIT / 2 ? 2 : 100);
	for (uint32_t round = 0; round < 2000; round++) {
		uint32_t count = round % 4 ? PAGE_LINES : 1 + (uint32_t)unit_random(PAGE_LINES);
		uint32_t start = (uint32_t)unit_random(count);
		uint32_t end = start + 1 + (uint32_t)unit_random(count - start);
		struct page_part part = { count, { start, end } };
		uint64_t bits[PAGE_LINES / 64] = { 0 };
		uint32_t wrong = 0;
		AUTO_BUF coded = { 0 };

		draw_bursts(values, count, LIMIT, 1U << round % 9);
		for (uint32_t i = 0; round % 7 < 2 && i < count; i++)
			values[i] = round % 7 ? values[i - i % 9] : 4 * i + values[i] % 4;
		column_encode(&coded, values, count);
		buf_room(&coded, TEXT_SLACK);
		forms |= 1U << coded.at[0];
		ck_assert(column_decode(buf_slice(&coded), decoded, part));
		ck_assert_mem_eq(values + start, decoded + start, (end - start) * sizeof(*values));
		ck_assert(column_match(buf_slice(&coded), part,
				       (struct value_marks){ marks, LIMIT }, bits));
		for (uint32_t i = 0; i < PAGE_LINES; i++) {
			bool found = bits[i / 64] >> i % 64 & 1;
			bool marked = i < count && marks[values[i]];

			wrong += i >= start && i < end ? found != marked : found && !marked;
		}
		ck_assert_uint_eq(wrong, 0);
	}
	ck_assert_uint_eq(forms, 31);
}

static const char *const parts[] = {
	"ecc",  "ECC",     "cn04", "R02-M1", "042", "042Z", "123456", "0x1f", "é", "\x01",
	"\x02", "\033[1m", " ",    " ",      " ",   " ",    ".",      ":",    "-", "\t",
};

/* Lines with hints that are right, wrong and overlapping, as no hint may change an answer. */
static void add_random_line(struct builder *builder, struct writer *writer, uint32_t i,
			    struct buf *all)
{
	AUTO_BUF line = { 0 };
	struct slice pieces[12];
	size_t count = unit_random(COUNT_OF(pieces));

	buf_room(&line, 256);
	for (size_t p = 0; p < count; p++) {
		const char *part =
			p % 2 && unit_random(4) ? " " : parts[unit_random(COUNT_OF(parts))];

		pieces[p] = (struct slice){ line.at + line.len, strlen(part) };
		buf_adds(&line, part);
	}

	struct line_split hints = { .head_len = (uint32_t)unit_random(line.len + 3) };
	struct line_meaning meaning = { .seconds = i, .nanos = 42000000 };

	if (count) {
		hints.host = pieces[unit_random(count)];
		hints.fraction = pieces[unit_random(count)];
		slice_chop(&hints.fraction, S("Z"));
		must(writer_hosts(writer, &hints.host, 1, &meaning.host, &err));
	}
	builder_add(builder, &(struct slice){ line.at, line.len }, &hints, 1);
	builder_set(builder, i, &meaning);
	buf_add(all, buf_slice(&line));
	buf_addc(all, '\n');
}

/* Each line has one fact, whose key is its own number modulo 1000. */
static struct store *fill_store(const char *path, int segments, uint32_t lines, struct buf *all)
{
	const struct store_options options = {
		.write = true, .create = true, .cache = 1 << 16, .map_step = 1
	};
	AUTO(writer_close_p) struct writer *writer = NULL;
	struct builder *builder = builder_new();
	struct store *store;

	must(store_open(path, &options, &store, &err));
	must(writer_open(store, false, &writer, &err));
	for (int s = 0; s < segments; s++) {
		AUTO(sorter_free_p) struct sorter *facts = sorter_new(SORTER_MEMORY);
		AUTO_BUF key = { 0 };
		struct chunk_writer *segment;

		builder_start(builder);
		for (uint32_t i = 0; i < lines; i++, key.len = 0) {
			add_random_line(builder, writer, i, all);
			put_fixed(&key, (writer_next_line(writer) + i) % 1000, 2);
			must(builder_queue_fact(facts, FACT_VALUES, i, buf_slice(&key), S("value"),
						&err));
		}
		builder_end_lines(builder);
		must(writer_templates(writer, builder_shapes(builder), &err));
		must(builder_finish(builder, facts, &segment, &err));
		writer_put_segment(writer, segment, true);
		must(writer_commit(writer, &err));
	}
	builder_free(builder);
	return store;
}

static int read_lines(struct store *store, const struct query *query, struct buf *out)
{
	AUTO_DROP struct snapshot *snapshot = NULL;
	AUTO_DROP struct selection *selection = NULL;
	struct lineset set;

	TRY(store_snapshot(store, &snapshot, &err));
	TRY(selection_run(query, snapshot, NULL, &selection, &err));

	AUTO_SCAN scan = { snapshot };

	for (size_t span = 0; span < selection->spans.len; span++) {
		TRY(selection_span(selection, span, &scan, &set, &err));
		lineset_each(line, &set)
			TRY(scan_line(&scan, line, out, &err));
	}
	ck_assert_uint_eq(selection->total.bytes_end, out->len);
	return 0;
}

static void check_search(struct store *store, struct slice all, const char *needle,
			 enum match_kind kind)
{
	AUTO_DROP struct query *query = query_phrase(slice_of(needle), kind);
	AUTO(matcher_free_p) struct matcher *matcher = matcher_new(slice_of(needle), kind);
	AUTO_BUF expected = { 0 };
	AUTO_BUF actual = { 0 };

	for (struct slice line; slice_next(&all, '\n', &line);)
		if (matcher_test(matcher, line))
			buf_add(&expected, (struct slice){ line.ptr, line.len + 1 });
	must(read_lines(store, query, &actual));
	ck_assert_uint_gt(expected.len, 0);
	ck_assert_msg(slice_eq(buf_slice(&actual), buf_slice(&expected)), "%s", needle);
}

START_TEST(no_hint_changes_a_line_or_a_search)
{
	static const char *const needles[] = { "ecc",  "cn04",   "r02",   "R02-M1", "042",
					       "042z", "123456", "0x1f",  "É",      "ecc 042",
					       ".",    " cn04 ", "042ecc" };
	AUTO_BUF all = { 0 };
	AUTO_BUF text = { 0 };
	AUTO(store_close_p) struct store *store = fill_store(unit_directory(), 3, 20000, &all);

	must(read_lines(store, NULL, &text));
	assert_text(buf_slice(&text), buf_slice(&all));
	for (size_t i = 0; i < COUNT_OF(needles); i++)
		check_search(store, buf_slice(&all), needles[i], (enum match_kind)_i);
}

START_TEST(facts_come_in_order_from_all_segments)
{
	AUTO_BUF all = { 0 };
	AUTO(store_close_p)
	struct store *store = fill_store(unit_directory(), 8, _i ? 5000 : 375, &all);
	AUTO_DROP struct snapshot *snapshot = NULL;
	struct fact fact;
	uint64_t last = 0;
	int count = 0;

	must(store_snapshot(store, &snapshot, &err));

	AUTO(facts_close_p)
	struct facts *facts = facts_open(snapshot, FACT_VALUES, S("\0\xfa"), S("\1"));

	for (; facts_next(facts, &fact, &err) > 0; count++) {
		uint64_t key = get_fixed(&(struct wire){ fact.key }, 2);
		uint64_t line = fact.segment->id + fact.line;

		ck_assert(key == line % 1000 && (key << 32 | line) > last);
		last = key << 32 | line;
	}
	ck_assert_int_eq(count, (512 - 250) * (_i ? 40 : 3));
}

START_TEST(the_latest_batch_may_be_any_lines)
{
	AUTO_BUF all = { 0 };
	AUTO(store_close_p) struct store *store = fill_store(unit_directory(), 0, 0, &all);
	AUTO(chunk_writer_release) struct chunk_writer w = { 0 };
	AUTO(stamp_writer_release) struct stamp_writer stamps = { 0 };
	int64_t times[128];

	for (uint32_t line = 0; line < COUNT_OF(times); line++) {
		times[line] =
			line && unit_random(4) ? times[line - 1] : 1 + (int64_t)unit_random(1000);
		stamps_add(&stamps, line, &(struct line_stamp){ line, times[line] });
	}
	stamps_write(&stamps, &w);

	struct segment segment = { .copy = w.value, .lines = COUNT_OF(times) };

	memcpy(segment.sections, w.segment.sections, sizeof(segment.sections));
	for (int round = 0; round < 500; round++) {
		uint64_t bits[COUNT_OF(times) / 64] = { 0 };
		AUTO_BUF runs = { 0 };
		int64_t expected = 0;
		int64_t latest = 0;

		for (uint64_t left = unit_random(4); left; left--) {
			for (uint64_t line = unit_random(COUNT_OF(times));
			     line < COUNT_OF(times) && unit_random(8); line++) {
				bits[line / 64] |= (uint64_t)1 << line % 64;
				expected = MAX(expected, times[line]);
			}
		}
		put_bitmap_runs(&runs, bits, COUNT_OF(bits));
		must(lines_latest_batch(store, &segment, buf_slice(&runs), &latest, &err));
		ck_assert_int_eq(latest, expected);
	}
}

START_TEST(damage_to_a_segment_is_an_error_and_never_other_text)
{
	const char *path = unit_directory();
	AUTO_FREE char *file = xprintf("%s/data.mdb", path);
	AUTO_BUF all = { 0 };
	AUTO_BUF data = { 0 };
	AUTO(store_close_p) struct store *store = fill_store(path, 1, 20000, &all);
	int fd = open(file, O_RDWR);
	int refused = 0;

	/* The segment is the middle of the file; LMDB's own pages lie before and after it. */
	for (off_t size = lseek(fd, 0, SEEK_END), at = size / 4; at < size * 3 / 4;
	     at += size / 100) {
		char byte;

		ck_assert(pread(fd, &byte, 1, at) == 1 &&
			  pwrite(fd, &(char){ (char)~byte }, 1, at) == 1);
		cache_clear(store_cache(store));
		data.len = 0;
		if (read_lines(store, NULL, &data) == -EIO)
			refused++;
		else
			assert_text(buf_slice(&data), buf_slice(&all));
		ck_assert(pwrite(fd, &byte, 1, at) == 1);
	}
	close(fd);
	ck_assert_int_gt(refused, 5);
}

void unit_add(TCase *tests)
{
	tcase_add_test(tests, any_part_of_a_page_decodes_and_matches_alone);
	tcase_add_test(tests, columns_round_trip_and_refuse_every_truncation);
	tcase_add_loop_test(tests, no_hint_changes_a_line_or_a_search, 0, MATCH_SUBSTRING + 1);
	tcase_add_loop_test(tests, facts_come_in_order_from_all_segments, 0, 2);
	tcase_add_test(tests, the_latest_batch_may_be_any_lines);
	tcase_add_test(tests, damage_to_a_segment_is_an_error_and_never_other_text);
}
