/*
 * Damage that no checksum catches. The input is edits to a real segment, which is written again
 * with right checksums. Reading, checking and merging it may fail, but never crash or hang.
 *
 * Its first byte picks what is read. Each edit is then a section (or DESCRIPTOR), a chunk, two
 * bytes of offset, an action and a value.
 */
#include "base/wire.h"
#include "db/internal.h"
#include "db/merge.h"
#include "db/verify.h"
#include "fuzz.h"

enum { DESCRIPTOR = SECTION_COUNT, EDIT_BYTES = 6, MOST_EDITS = 3 };
enum { GROUPS = 5 }; /* one input gets every fifth way of reading */
enum action { SET, ADD, INSERT, REMOVE, CUT, HUGE_NUMBER, ACTIONS };

struct original_chunk {
	enum section_id section;
	uint32_t index;
	struct buf bytes;
};

static struct {
	char *store;
	struct segment segment;
	VEC(struct original_chunk) chunks;
} original;

/* The segment with the most sections. */
static const struct segment *richest(const struct snapshot *snapshot)
{
	const struct segment *best = NULL;
	int most = 0;

	vec_each(segment, &snapshot->segments) {
		int sections = 0;

		for (int id = 0; id < SECTION_COUNT; id++)
			sections += (*segment)->sections[id].chunks > 0;
		best = sections > most ? *segment : best;
		most = MAX(sections, most);
	}
	require(best);
	return best;
}

static void load_original(void)
{
	AUTO(store_close_p) struct store *store = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;

	original.store = fuzz_store_of_examples("segment");
	must(store_open(original.store, &(struct store_options){ 0 }, &store, &fuzz_error));
	must(store_snapshot(store, &snapshot, &fuzz_error));

	const struct segment *segment = richest(snapshot);

	original.segment = segment_descriptor(segment);
	for (enum section_id id = 0; id < SECTION_COUNT; id++)
		for (uint32_t index = 0; index < segment->sections[id].chunks; index++) {
			struct original_chunk chunk = { id, index };

			must(chunk_read(store, segment, id, index, &chunk.bytes, &fuzz_error));
			vec_push(&original.chunks, chunk);
		}
}

/* Replaces the whole LEB128 number around `at`, so that what follows keeps its meaning. */
static void put_huge(struct buf *bytes, size_t at, uint8_t value)
{
	AUTO_BUF rest = { 0 };

	while (at && bytes->at[at - 1] & 0x80)
		at--;

	struct wire w = { slice_from(buf_slice(bytes), at) };

	get_uint(&w);
	buf_set(&rest, w.in);
	bytes->len = at;
	put_uint(bytes, (UINT64_MAX >> (value & 63)) - (value >> 6) + 1);
	buf_add(bytes, buf_slice(&rest));
}

static void apply(struct buf *bytes, size_t at, enum action action, uint8_t value)
{
	AUTO_BUF rest = { 0 };

	if (action == HUGE_NUMBER) {
		put_huge(bytes, at, value);
		return;
	}
	buf_set(&rest, slice_from(buf_slice(bytes), at + (action != INSERT)));
	value = (uint8_t)(value + (action == ADD ? bytes->at[at] : 0));
	bytes->len = at;
	if (action != REMOVE && action != CUT)
		buf_addc(bytes, (char)value);
	if (action != CUT)
		buf_add(bytes, buf_slice(&rest));
}

static void edit(struct buf *bytes, struct slice edits, unsigned section, uint32_t index)
{
	uint32_t chunks = section == DESCRIPTOR ? 1 : original.segment.sections[section].chunks;

	for (struct wire w = { edits }; w.in.len >= EDIT_BYTES;) {
		uint64_t its_section = get_fixed(&w, 1) % (DESCRIPTOR + 1);
		uint64_t its_chunk = get_fixed(&w, 1) % chunks;
		uint64_t offset = get_fixed(&w, 2);
		enum action action = (enum action)(get_fixed(&w, 1) % ACTIONS);
		uint8_t value = (uint8_t)get_fixed(&w, 1);

		if (its_section == section && its_chunk == index && bytes->len)
			apply(bytes, offset % bytes->len, action, value);
	}
}

static void write_edited(struct slice edits)
{
	AUTO(chunk_writer_release) struct chunk_writer w = { original.segment };
	AUTO(changes_release) struct changes changes = { 0 };
	AUTO(env_close_p) struct env *env = NULL;
	AUTO_BUF bytes = { 0 };
	struct key key = { original.segment.id };

	vec_each(chunk, &original.chunks) {
		buf_set(&bytes, buf_slice(&chunk->bytes));
		edit(&bytes, edits, chunk->section, chunk->index);
		chunk_add(&w, chunk->section, buf_slice(&bytes), true);
		if (chunk->index + 1 == original.segment.sections[chunk->section].chunks)
			chunk_end_section(&w, chunk->section);
	}
	bytes.len = 0;
	segment_encode(&bytes, &w.segment);
	edit(&bytes, edits, DESCRIPTOR, 0);
	changes_put(&changes, SPACE_SEGMENTS, key, buf_slice(&bytes));
	changes_put(&changes, SPACE_CHUNKS, key, buf_slice(&w.value));
	must(env_open(original.store, ENV_WRITE, 0, &env, &fuzz_error));
	must(env_commit(env, &changes, &fuzz_error));
}

static int merge(const struct snapshot *snapshot, struct builder *builder)
{
	struct merge_plan plan = { snapshot, 0, snapshot->segments.len };
	struct chunk_writer *merged;

	plan.end = merge_reach(&plan);
	return merge_segments(&plan, builder, &merged, &fuzz_error);
}

static int verify(const struct snapshot *snapshot, struct builder *builder)
{
	AUTO_SCAN scan = { snapshot };
	AUTO_FREE struct segment_fault *fault = NEW(struct segment_fault);
	size_t at = snapshot_find(snapshot, original.segment.id);

	require(at < snapshot->segments.len);
	scan_segment(&scan, snapshot->segments.at[at]);
	TRY(verify_segment(&scan, builder, fault, &fuzz_error));
	return fault->part ? error_set(&fuzz_error, EIO, "%s", fault->part) : 0;
}

static int (*const rebuilds[])(const struct snapshot *, struct builder *) = { merge, verify };

static int rebuild(size_t way)
{
	static struct builder *builder;
	AUTO(store_close_p) struct store *store = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;

	builder = builder ? builder : builder_new();
	TRY(store_open(original.store, &(struct store_options){ 0 }, &store, &fuzz_error));
	TRY(store_snapshot(store, &snapshot, &fuzz_error));
	return rebuilds[way](snapshot, builder);
}

/* Between them, these read every section. */
static const char *const views[] = {
	"all/lines",
	"all/timeline",
	"all/summary",
	"all/events.jsonl",
	"all/tokens.tsv",
	"all/templates.tsv",
	"all/scores",
	"all/jobs-running.tsv",
	"status",
	"by-token/error,21,cn04,link flap/lines",
	"by-substring/od/context/1/hosts.tsv",
	"by-host/cn04/by-level/info../count",
	"by-time/2026-12-25T1144../by-template/3/days.tsv",
	"by-source/slurmctld.log/by-line/3..90/events",
	"by-user/user1/jobs.tsv",
	"by-job/21/why",
	"by-job/15/metrics.tsv",
	"metrics/by-run/stencil.csv/values.tsv",
	"metrics/by-name/cycles/runs.tsv",
};

static int read_view(const char *view)
{
	AUTO(tree_close_p) struct tree *tree = NULL;
	AUTO_BUF content = { 0 };

	TRY(tree_open(original.store, &tree_defaults, &tree, &fuzz_error));
	return fuzz_view(tree, slice_of(view), &content);
}

void fuzz_segment(struct slice input)
{
	struct slice edits = slice_head(slice_from(input, 1), (size_t)MOST_EDITS * EDIT_BYTES);
	size_t ways = COUNT_OF(views) + COUNT_OF(rebuilds);
	size_t chosen = input.len ? (uint8_t)*input.ptr % GROUPS : 0;

	if (!original.store)
		load_original();
	write_edited(edits);
	for (size_t way = 0; way < ways; way++) {
		if (!fuzz_every_way && way % GROUPS != chosen)
			continue;

		int status = way < COUNT_OF(views) ? read_view(views[way])
						   : rebuild(way - COUNT_OF(views));

		if (edits.len < EDIT_BYTES)
			must(status);
	}
}
