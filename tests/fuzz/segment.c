/*
 * Damage to a real segment, which is written again with right checksums unless an edit spoils one.
 * Reading, checking, merging and repairing it may fail, but never crash or hang.
 *
 * The first byte picks what is read, and with its top bit a segment of several pages. Each edit is
 * then a section (or DESCRIPTOR), a chunk, two bytes of offset, an action and a value.
 */
#include <fcntl.h>

#include "base/fd.h"
#include "base/wire.h"
#include "db/build/merge.h"
#include "db/disk/directory.h"
#include "db/snapshot/volume.h"
#include "fuzz.h"
#include "upkeep/check/check.h"
#include "upkeep/check/verify.h"
#include "upkeep/rebuild/rebuild.h"

enum { DESCRIPTOR = SECTION_COUNT, EDIT_BYTES = 6, MOST_EDITS = 3 };
enum { GROUPS = 5 }; /* one input gets every fifth way of reading */
enum action { SET, ADD, INSERT, REMOVE, CUT, HUGE_NUMBER, SPOIL, ACTIONS };

struct original_chunk {
	enum section_id section;
	uint32_t index;
	struct buf bytes;
};

static struct original {
	char *store;
	struct segment segment;
	VEC(struct original_chunk) chunks;
} originals[2], *original;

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

/* Hosts in runs, then scattered, and variables of every kind. */
static void add_pages(const char *store)
{
	AUTO_FREE char *directory = fuzz_directory("pages");
	AUTO_FREE char *path = xprintf("%s/messages", directory);
	AUTO_BUF text = { 0 };

	for (unsigned i = 0; i < 2 * PAGE_LINES; i++)
		buf_printf(&text,
			   "2026-12-25T11:%02u:%02u.%03u+01:00 cn%02u kernel: %s %u 10.0.%u.%u "
			   "0x%04x\n",
			   30 + i / 90, i % 90 / 2, i * 7 % 1000,
			   i < PAGE_LINES ? i / 100 : 20 + i * i % 31,
			   i % 300 < 9 ? "error: link flap" : "sent",
			   i < PAGE_LINES ? i / 3 : i % 50, i % 7, i / 8, i * 29);
	fuzz_write(path, buf_slice(&text));
	require(fuzz_store_add(store, path, &(struct ingest_options){ .threads = 1 }));
}

static void load_original(bool paged)
{
	AUTO(store_close_p) struct store *store = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;

	original->store = fuzz_store_of_examples(paged ? "paged" : "segment");
	if (paged)
		add_pages(original->store);
	must(store_open(original->store, &(struct store_options){ 0 }, &store, &fuzz_error));
	must(store_snapshot(store, &snapshot, &fuzz_error));

	const struct segment *segment = richest(snapshot);

	require(!paged || segment->sections[SECTION_PAGE_HOSTS].chunks);
	original->segment = segment_descriptor(segment);
	for (enum section_id id = 0; id < SECTION_COUNT; id++)
		for (uint32_t index = 0; index < segment->sections[id].chunks; index++) {
			struct original_chunk chunk = { id, index };

			must(chunk_read(store, segment, id, index, &chunk.bytes, &fuzz_error));
			vec_push(&original->chunks, chunk);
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

/* Gives whether the checksum is to be wrong. */
static bool edit(struct buf *bytes, struct slice edits, unsigned section, uint32_t index)
{
	uint32_t chunks = section == DESCRIPTOR ? 1 : original->segment.sections[section].chunks;
	bool spoils = false;

	for (struct wire w = { edits }; w.in.len >= EDIT_BYTES;) {
		uint64_t its_section = get_fixed(&w, 1) % (DESCRIPTOR + 1);
		uint64_t its_chunk = get_fixed(&w, 1) % chunks;
		uint64_t offset = get_fixed(&w, 2);
		enum action action = (enum action)(get_fixed(&w, 1) % ACTIONS);
		uint8_t value = (uint8_t)get_fixed(&w, 1);

		if (its_section != section || its_chunk != index)
			continue;
		if (action == SPOIL)
			spoils = true;
		else if (bytes->len)
			apply(bytes, offset % bytes->len, action, value);
	}
	return spoils;
}

static void write_edited(struct slice edits)
{
	AUTO(chunk_writer_release) struct chunk_writer w = { original->segment };
	AUTO(changes_release) struct changes changes = { 0 };
	AUTO(env_close_p) struct env *env = NULL;
	AUTO_BUF bytes = { 0 };
	struct db_key key = { original->segment.id };

	vec_each(chunk, &original->chunks) {
		buf_set(&bytes, buf_slice(&chunk->bytes));

		bool spoils = edit(&bytes, edits, chunk->section, chunk->index);

		chunk_add(&w, chunk->section, buf_slice(&bytes), true);
		if (spoils)
			w.value.at[w.value.len - 1] ^= 1;
		if (chunk->index + 1 == original->segment.sections[chunk->section].chunks)
			chunk_end_section(&w, chunk->section);
	}
	bytes.len = 0;
	segment_encode(&bytes, &w.segment);
	edit(&bytes, edits, DESCRIPTOR, 0);
	changes_put(&changes, SPACE_SEGMENTS, key, buf_slice(&bytes));
	changes_put(&changes, SPACE_CHUNKS, key, buf_slice(&w.value));
	must(env_open(original->store, ENV_WRITE, 0, &env, &fuzz_error));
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
	size_t at = snapshot_find(snapshot, original->segment.id);

	require(at < snapshot->segments.len);
	scan_segment(&scan, snapshot->segments.at[at]);
	TRY(verify_segment(&scan, builder, fault, &fuzz_error));
	return fault->part ? error_set(&fuzz_error, EIO, "%s", fault->part) : 0;
}

static void say(struct slice text)
{
	fuzz_touch(text);
}

static int check_repaired(const char *path, uint64_t lines)
{
	AUTO_FD dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO(store_close_p) struct store *store = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;
	struct check_report report = { say };

	require(!directory_mark(dir, false));
	must(store_open(path, &(struct store_options){ 0 }, &store, &fuzz_error));
	must(store_snapshot(store, &snapshot, &fuzz_error));
	must(check_snapshot(snapshot, &report, &fuzz_error));
	require(snapshot->lines == lines && !report.lost_lines);
	return report.faults ? error_set(&fuzz_error, EIO, "the repair left a fault") : 0;
}

static int repair(const struct snapshot *snapshot, UNUSED struct builder *builder)
{
	AUTO_FREE char *path = fuzz_directory("repaired");
	struct check_report report = { say, true };
	uint64_t lines = snapshot->lines - snapshot->dead->lines;
	int status = check_snapshot(snapshot, &report, &fuzz_error);

	store_drop_lines(snapshot->store, report.losses.at, report.losses.len);
	vec_release(&report.losses);
	TRY(status);
	TRY(rebuild_into(snapshot, &(struct rebuild_order){ .options.threads = 1, .repairs = true },
			 path, ENV_CREATE, &(struct rebuild_report){ 0 }, &fuzz_error));
	return check_repaired(path, lines - report.lost_lines);
}

static int (*const rebuilds[])(const struct snapshot *, struct builder *) = { merge, verify,
									      repair };

static int rebuild(size_t way)
{
	static struct builder *builder;
	AUTO(store_close_p) struct store *store = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;

	builder = builder ? builder : builder_new();
	TRY(store_open(original->store, &(struct store_options){ 0 }, &store, &fuzz_error));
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
	"by-host/cn04/by-token/sent/lines",
	"by-token/cn21/by-substring/34/lines",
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

	TRY(tree_open(original->store, &tree_defaults, &tree, &fuzz_error));
	return fuzz_view(tree, slice_of(view), &content);
}

void fuzz_segment(struct slice input)
{
	struct slice edits = slice_head(slice_from(input, 1), (size_t)MOST_EDITS * EDIT_BYTES);
	size_t ways = COUNT_OF(views) + COUNT_OF(rebuilds);
	uint8_t first = input.len ? (uint8_t)*input.ptr : 0;

	original = &originals[first >> 7];
	if (!original->store)
		load_original(first >> 7);
	write_edited(edits);
	for (size_t way = 0; way < ways; way++) {
		if (!fuzz_every_way && way % GROUPS != first % GROUPS)
			continue;

		int status = way < COUNT_OF(views) ? read_view(views[way])
						   : rebuild(way - COUNT_OF(views));

		if (edits.len < EDIT_BYTES)
			must(status);
	}
}
