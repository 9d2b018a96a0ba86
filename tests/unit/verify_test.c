/* Stores as another release might write them, rightly or wrongly. */
#include "unit.h"

#include "db/build/builder.h"
#include "db/segment/key_table.h"
#include "db/snapshot/volume.h"
#include "db/writer.h"
#include "upkeep/check/verify.h"
#include "upkeep/copy.h"

static struct error err;

enum variant {
	SAME,
	WIDER_FILTER,
	EMPTY_FILTER,
	LOST_WORD,
	WRONG_STRING,
	LOST_PAGES,
	LOST_LETTERS,
	LOST_HOSTS,
	WRONG_GUIDE
};

/* Its facts are nonsense in any table. */
static void fill(struct store *store, struct builder *builder, enum fact_table table)
{
	AUTO(writer_close_p) struct writer *writer = NULL;
	AUTO(sorter_free_p) struct sorter *facts = sorter_new(SORTER_MEMORY);
	AUTO_BUF line = { 0 };
	struct chunk_writer *segment;
	uint32_t hosts[2];

	must(writer_open(store, false, &writer, &err));
	must(writer_hosts(writer, (struct slice[]){ S("cn1"), S("cn2") }, 2, hosts, &err));
	builder_start(builder);
	for (uint32_t i = 0; i < 3000; i++, line.len = 0) {
		buf_printf(&line, "Link w%c%c Down at 0x%04x", 'g' + i % 20, 'g' + i / 20 % 20, i);
		builder_add(builder, &(struct slice){ line.at, line.len },
			    &(struct line_split){ 0 }, 1);
		builder_set(builder, i,
			    &(struct line_meaning){ .seconds = i, .host = hosts[i >= 1500] });
		must(builder_queue_fact(facts, table, i, buf_slice(&line), S(""), &err));
	}
	builder_add_extent(builder, &(struct extent){ .count = 3000, .number = 1 });
	builder_end_lines(builder);
	must(writer_templates(writer, builder_shapes(builder), &err));
	must(builder_finish(builder, facts, &segment, &err));
	writer_put_segment(writer, segment, true);

	struct source source = { 0, "a", "a", "text" };

	writer_put_file(writer, &source, 0, &(struct source_file){ 0 });
	writer_put_origin(writer, &source, 0, &(struct origin){ "a", "a" });
	writer_put_source(writer, &source, true);
	vec_release(&source.files);
	must(writer_commit(writer, &err));
}

static struct store *filled_store(struct builder *builder, enum fact_table table)
{
	const struct store_options options = { .write = true, .create = true, .cache = 1 << 20 };
	struct store *store;

	must(store_open(unit_directory(), &options, &store, &err));
	fill(store, builder, table);
	return store;
}

static void add_bits(struct buf *out, size_t *used, uint32_t value, unsigned width)
{
	for (unsigned i = 0; i < width; i++, ++*used) {
		if (*used % 8 == 0)
			buf_addc(out, 0);
		*vec_last(out) = (char)(*vec_last(out) | (value >> i & 1) << *used % 8);
	}
}

/* One chunk, in which every key names the first so many blocks. */
static void write_filter(struct chunk_writer *out, uint32_t blocks)
{
	AUTO_BUF chunk = { 0 };
	size_t used = 0;
	unsigned width = 0;

	while (blocks > 1U << width)
		width++;
	for (uint32_t key = 0; key < 8192; key++) {
		for (uint32_t block = 0; block < blocks; block++) {
			add_bits(&chunk, &used, 1, 1);
			add_bits(&chunk, &used, key && !block, 6);
			add_bits(&chunk, &used, block, width);
		}
	}
	chunk_add(out, SECTION_FILTER, buf_slice(&chunk), true);
}

static void write_words(struct store *store, const struct segment *old, enum variant change,
			struct chunk_writer *out)
{
	AUTO(table_cursor_release) struct table_cursor c = { 0 };
	struct table_writer table = { out, SECTION_WORDS };

	for (int more = table_seek(&c, store, old, SECTION_WORDS, S(""), &err); more > 0;
	     more = table_next(&c, &err)) {
		bool chosen = slice_eq(buf_slice(&c.key), S("down"));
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

/* Of the last block, which has no crowds. */
static void forget_letters(struct buf *list)
{
	ck_assert_int_eq(*vec_last(list), 0);
	vec_last(list)[-1] = 0;
}

static void write_section(struct store *store, const struct segment *old, enum section_id id,
			  enum variant change, struct chunk_writer *out)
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
			if (change == LOST_LETTERS && id == SECTION_BLOCK_STARTS)
				forget_letters(&chunk);
			if (change == LOST_HOSTS && id == SECTION_PAGE_HOSTS)
				*vec_last(&chunk) ^= 2;
			chunk_add(out, id, buf_slice(&chunk), false);
		}
	}
	chunk_end_section(out, id);
}

static bool passes(const struct snapshot *snapshot, struct builder *builder, uint32_t encoder,
		   enum variant change)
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
	AUTO(builder_free_p) struct builder *builder = builder_new();
	AUTO(store_close_p) struct store *store = filled_store(builder, FACT_MANUAL);
	AUTO_DROP struct snapshot *snapshot = NULL;

	must(store_snapshot(store, &snapshot, &err));
	ck_assert_uint_eq(snapshot->segments.at[0]->encoder, ENCODER_REVISION);
	for (enum variant change = SAME; change <= WRONG_GUIDE; change++) {
		ck_assert_msg(passes(snapshot, builder, ENCODER_REVISION, change) ==
				      (change == SAME),
			      "change %d in this revision", change);
		ck_assert_msg(passes(snapshot, builder, ENCODER_REVISION + 1, change) ==
				      (change <= WIDER_FILTER),
			      "change %d in another revision", change);
	}
}

/* Writes a section, a key and a field that no release knows yet. */
static void extend(struct store *store, unsigned section, uint8_t features)
{
	AUTO_DROP struct snapshot *snapshot = NULL;
	AUTO(chunk_writer_release) struct chunk_writer out = { 0 };
	AUTO(changes_release) struct changes changes = { 0 };
	AUTO_BUF value = { 0 };
	AUTO_TXN txn = { 0 };
	struct slice state;

	must(store_snapshot(store, &snapshot, &err));
	must(segment_value(store, snapshot->segments.at[0], &out.value, &err));
	chunk_add(&out, section, S("an index"), true);
	segment_encode(&value, snapshot->segments.at[0]);
	put_uint(&value, section);
	put_uint(&value, out.value.len);
	put_uint(&value, 1);
	put_fixed(&out.value, (uint64_t)out.starts.at[0] << 32 | out.value.len, 8);
	changes_put(&changes, SPACE_SEGMENTS, (struct db_key){ 0 }, buf_slice(&value));
	changes_put(&changes, SPACE_CHUNKS, (struct db_key){ 0 }, buf_slice(&out.value));
	changes_put(&changes, SPACE_META, (struct db_key){ 99 }, S("a key"));
	must(txn_begin(snapshot->volume->env, &txn, &err));
	must(txn_get(&txn, SPACE_META, (struct db_key){ META_STATE }, &state, &err));
	buf_set(&value, state);
	txn_end(&txn);
	*vec_last(&value) = (char)features;
	buf_adds(&value, "a field");
	changes_put(&changes, SPACE_META, (struct db_key){ META_STATE }, buf_slice(&value));
	must(env_commit(snapshot->volume->env, &changes, &err));
}

static int reopen(struct store **store)
{
	AUTO_FREE char *path = xstrdup(store_path(*store));

	store_close(TAKE(*store));
	return store_open(path, &(struct store_options){ .write = true }, store, &err);
}

/* Gives whether it has the unknown key. */
static bool assert_sound(struct store *store, struct builder *builder)
{
	AUTO_FREE struct segment_fault *fault = NEW(struct segment_fault);
	AUTO_DROP struct snapshot *snapshot = NULL;

	must(store_snapshot(store, &snapshot, &err));

	AUTO_SCAN scan = { snapshot };
	AUTO_TXN txn = { 0 };

	for (unsigned step = 0; step < VERIFY_STEPS; step++)
		must(verify_database(snapshot, step, &err));
	scan_segment(&scan, snapshot->segments.at[0]);
	must(verify_segment(&scan, builder, fault, &err));
	ck_assert_ptr_null(fault->part);
	must(txn_begin(snapshot->volume->env, &txn, &err));
	return txn_get(&txn, SPACE_META, (struct db_key){ 99 }, &(struct slice){ 0 }, &err);
}

START_TEST(optional_additions_are_ignored_and_dropped)
{
	AUTO(builder_free_p) struct builder *builder = builder_new();
	AUTO(store_close_p) struct store *store = filled_store(builder, FACT_MANUAL);
	AUTO(writer_close_p) struct writer *writer = NULL;

	extend(store, SECTION_OPTIONAL, 0);
	must(reopen(&store));
	ck_assert(assert_sound(store, builder));
	must(writer_open(store, false, &writer, &err));
	must(compact_store(store, NULL, &err));
	ck_assert(!assert_sound(store, builder));
}

START_TEST(required_additions_ask_for_a_newer_release)
{
	AUTO(builder_free_p) struct builder *builder = builder_new();
	AUTO(store_close_p) struct store *store = filled_store(builder, FACT_MANUAL);

	extend(store, _i ? SECTION_OPTIONAL : SECTION_OPTIONAL - 1, (uint8_t)_i);
	ck_assert_int_eq(reopen(&store), -ENOTSUP);
	ck_assert_ptr_nonnull(strstr(err.text, "use a newer tallyfs"));
}

START_TEST(a_repair_keeps_the_lines_of_claims_that_make_no_sense)
{
	AUTO(builder_free_p) struct builder *builder = builder_new();
	AUTO(store_close_p) struct store *store = filled_store(builder, FACT_JOB);
	const struct id_list none = { 0 };
	const struct rebuild_order order = { &none, .repairs = true };
	struct rebuild_report report = { 0 };
	AUTO(writer_close_p) struct writer *writer = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;

	must(writer_open(store, false, &writer, &err));
	must(rebuild_store(store, NULL, false, &order, &report, &err));
	must(store_snapshot(store, &snapshot, &err));
	ck_assert_uint_eq(snapshot->lines, 3000);
	ck_assert_uint_eq(snapshot->segments.at[0]->sections[SECTION_FACTS + FACT_JOB].chunks, 0);
}

START_TEST(removals_may_overstate_but_never_forget)
{
	AUTO_FREE struct removals removals = { 0 };

	for (int64_t time = 1; time <= 2000; time++) {
		vec_push(&removals.list, (struct removal){ time, time % 100 });
		for (uint64_t i = 0; i < 20; i++) {
			uint64_t job = (uint64_t)time * 1000 + i * i * 7 % 500;

			removal_add_jobs(vec_last(&removals.list),
					 (struct job_numbers){ job, job });
		}
		removals_tidy(&removals);
	}
	ck_assert_uint_le(removals.list.len, 512);
	ck_assert_int_eq(removals_latest(&removals, &(struct removal_scope){ 99 }), 1999);
	ck_assert_int_eq(removals_latest(&removals, &(struct removal_scope){ 100 }), 0);
	for (uint64_t n = 20; n < (uint64_t)2001 * 20; n++) {
		uint64_t job = n / 20 * 1000 + n % 20 * (n % 20) * 7 % 500;
		int64_t latest =
			removals_latest(&removals, &(struct removal_scope){ 100, { job, job } });

		if (latest < (int64_t)n / 20 || (n / 20 > 1800 && latest != (int64_t)n / 20))
			ck_abort_msg("job %d", (int)job);
	}
}

void unit_add(TCase *tests)
{
	tcase_add_test(tests, another_revision_may_differ_but_not_mislead);
	tcase_add_test(tests, optional_additions_are_ignored_and_dropped);
	tcase_add_loop_test(tests, required_additions_ask_for_a_newer_release, 0, 2);
	tcase_add_test(tests, a_repair_keeps_the_lines_of_claims_that_make_no_sense);
	tcase_add_test(tests, removals_may_overstate_but_never_forget);
}
