/* `check` on segments as another revision of the encoder might write them, rightly or wrongly. */
#include "unit.h"

#include "db/builder.h"
#include "db/table.h"
#include "db/verify.h"
#include "db/writer.h"

static struct error err;

enum change { SAME, WIDER_FILTER, EMPTY_FILTER, LOST_WORD, WRONG_STRING, LOST_PAGES, WRONG_GUIDE };

static void fill(struct store *store, struct builder *builder)
{
	AUTO(writer_close_p) struct writer *writer = NULL;
	AUTO(sorter_free_p) struct sorter *facts = sorter_new(SORTER_MEMORY);
	AUTO_BUF line = { 0 };
	struct chunk_writer *segment;

	must(writer_open(store, false, &writer, &err));
	builder_start(builder);
	for (uint32_t i = 0; i < 3000; i++, line.len = 0) {
		buf_printf(&line, "Link w%c%c Down at 0x%04x", 'g' + i % 20, 'g' + i / 20 % 20, i);
		builder_add(builder, &(struct slice){ line.at, line.len },
			    &(struct line_parts){ 0 }, 1);
		builder_set(builder, i, &(struct line_meaning){ .seconds = i });
		must(builder_queue_fact(facts, FACT_MANUAL, i, buf_slice(&line), S(""), &err));
	}
	builder_add_extent(builder, &(struct extent){ .count = 3000, .number = 1 });
	builder_end_lines(builder);
	must(writer_templates(writer, builder_shapes(builder), &err));
	must(builder_finish(builder, facts, &segment, &err));
	writer_put_segment(writer, segment, true);
	writer_put_source(writer, &(struct source){ 0, "a", "a", "text", 1 }, true);
	must(writer_commit(writer, &err));
}

/* One chunk, in which every key names the first so many blocks. */
static void write_filter(struct chunk_writer *out, uint32_t blocks)
{
	AUTO_BUF chunk = { 0 };

	for (uint32_t key = 0; key < 8192; key++) {
		for (uint32_t block = 0; block < blocks; block++) {
			put_uint(&chunk, key && !block);
			put_uint(&chunk, block > 0);
		}
	}
	chunk_add(out, SECTION_FILTER, buf_slice(&chunk), true);
}

static void write_words(struct store *store, const struct segment *old, enum change change,
			struct chunk_writer *out)
{
	AUTO(table_cursor_release) struct table_cursor c = { 0 };
	struct table_writer table = { out, SECTION_WORDS };

	for (int more = table_seek(&c, store, old, SECTION_WORDS, S(""), &err); more > 0;
	     more = table_next(&c, &err)) {
		bool chosen = slice_eq(buf_slice(&c.key), S("whh"));
		AUTO_BUF value = { 0 };

		buf_add(&value, c.value);
		if (chosen && change == LOST_PAGES)
			value.at[0] = 0;
		if (chosen && change == WRONG_STRING)
			value.at[1] ^= 2;
		if (!chosen || change != LOST_WORD)
			table_add(&table, buf_slice(&c.key), buf_slice(&value));
	}
	table_finish(&table);
}

static void write_section(struct store *store, const struct segment *old, enum section_id id,
			  enum change change, struct chunk_writer *out)
{
	uint32_t chunks = old->sections[id].chunks;
	AUTO_BUF chunk = { 0 };

	if (id == SECTION_WORDS) {
		write_words(store, old, change, out);
	} else if (id == SECTION_FILTER && (change == WIDER_FILTER || change == EMPTY_FILTER)) {
		write_filter(out,
			     change == WIDER_FILTER ? old->sections[SECTION_BLOCKS].chunks : 0);
	} else {
		for (uint32_t i = 0; i < chunks; i++) {
			must(chunk_read(store, old, id, i, &chunk, &err));
			if (change == WRONG_GUIDE && id >= SECTION_FACTS && i + 1 == chunks)
				memset(chunk.at, 0, BOUND_BYTES);
			chunk_add(out, id, buf_slice(&chunk), false);
		}
	}
	chunk_end_section(out, id);
}

static bool passes(const struct snapshot *snapshot, struct builder *builder, uint32_t encoder,
		   enum change change)
{
	const struct segment *old = snapshot->segments.at[0];
	AUTO(chunk_writer_release) struct chunk_writer out = { .segment = segment_descriptor(old) };
	AUTO_FREE struct segment_fault *fault = NEW(struct segment_fault);
	AUTO_SCAN scan = { snapshot };

	cache_clear(store_cache(snapshot->store));
	out.segment.encoder = encoder;
	out.segment.salt++;
	for (enum section_id id = 0; id < SECTION_COUNT; id++)
		write_section(snapshot->store, old, id, change, &out);
	out.segment.copy = out.value;
	scan_segment(&scan, &out.segment);
	must(verify_segment(&scan, builder, fault, &err));
	ck_assert_uint_eq(fault->lost, 0);
	return !fault->part;
}

START_TEST(another_revision_may_differ_but_not_mislead)
{
	const struct store_options options = { .write = true, .create = true, .cache = 1 << 20 };
	AUTO(store_close_p) struct store *store = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;
	struct builder *builder = builder_new();

	must(store_open(unit_directory(), &options, &store, &err));
	fill(store, builder);
	must(store_snapshot(store, &snapshot, &err));
	ck_assert_uint_eq(snapshot->segments.at[0]->encoder, ENCODER_REVISION);
	for (enum change change = SAME; change <= WRONG_GUIDE; change++) {
		ck_assert_msg(passes(snapshot, builder, ENCODER_REVISION, change) ==
				      (change == SAME),
			      "change %d in this revision", change);
		ck_assert_msg(passes(snapshot, builder, ENCODER_REVISION + 1, change) ==
				      (change <= WIDER_FILTER),
			      "change %d in another revision", change);
	}
	builder_free(builder);
}

void unit_add(TCase *tests)
{
	tcase_add_test(tests, another_revision_may_differ_but_not_mislead);
}
