/*
 * Damage to a group of segments' index, which is written again with right checksums. Searching it
 * may miss lines only if `check` finds a fault, and neither may crash or hang.
 *
 * The first byte picks the record, the postings or the crowds, and the second where in them the
 * rest is laid over the bytes, by exclusive or.
 */
#include "db/index/index_draft.h"
#include "db/snapshot/volume.h"
#include "fuzz.h"
#include "upkeep/check/check_parts.h"

enum { RECORD, POSTINGS, CROWDS, VALUES };

static struct {
	char *store;
	struct db_key keys[VALUES];
	struct buf record;
	struct segment parts[VALUES]; /* with a copy of their values */
} original;

/* The lines are padded to one length, so that each is a segment. */
static char *make_store(void)
{
	enum { LINE_BYTES = 3200 };
	AUTO_FREE char *directory = fuzz_directory("index");
	AUTO_FREE char *path = xprintf("%s/slurmctld.log", directory);
	char *store = xprintf("%s/store", directory);
	AUTO_BUF text = { 0 };

	for (unsigned i = 0; i < 36; i++) {
		buf_printf(&text, "[2026-12-25T11:44:%02u.123] JobId=%u word%u", i, i * 20, i % 5);
		for (unsigned number = 0; i % 16 == 3 && number < 600; number++)
			buf_printf(&text, " %u", 1000 + i * 100 + number);
		buf_printf(&text, "%*s\n", (int)(LINE_BYTES - 1 - text.len % LINE_BYTES), "");
	}
	fuzz_write(path, buf_slice(&text));
	require(fuzz_store_add(
		store, path,
		&(struct ingest_options){ .threads = 1, .batch_bytes = LINE_BYTES * 3 / 2 }));
	return store;
}

static void load_original(void)
{
	AUTO(store_close_p) struct store *store = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;
	AUTO_TXN txn = { 0 };
	struct slice record;

	original.store = make_store();
	must(store_open(original.store, &(struct store_options){ 0 }, &store, &fuzz_error));
	must(store_snapshot(store, &snapshot, &fuzz_error));
	require(snapshot->groups.len == 1);

	const struct segment_group *group = *snapshot->groups.at;

	require(group->directories.len == 2 && group->crowd_lengths);
	must(txn_begin(snapshot->volume->env, &txn, &fuzz_error));
	original.keys[RECORD] = (struct db_key){ META_INDEX };
	require(txn_get(&txn, SPACE_META, original.keys[RECORD], &record, &fuzz_error) > 0);
	buf_set(&original.record, record);
	for (size_t value = POSTINGS; value < VALUES; value++) {
		struct segment *part = &original.parts[value];

		*part = index_part_descriptor(group, value - POSTINGS);
		original.keys[value] = index_part_key(group, value - POSTINGS);
		txn_place_chunks(&txn, original.keys[value], segment_stored_bytes(part), true,
				 &part->copy);
	}
}

struct index_edit {
	size_t skip;
	struct slice bytes;
};

/* What is left of the edit goes on in the next chunk. */
static void lay_over(struct buf *bytes, struct index_edit *edit)
{
	for (size_t i = edit->skip; i < bytes->len && edit->bytes.len; i++) {
		bytes->at[i] = (char)(bytes->at[i] ^ *edit->bytes.ptr);
		edit->bytes = slice_from(edit->bytes, 1);
	}
	edit->skip -= MIN(edit->skip, bytes->len);
}

static void put_part(struct changes *changes, size_t value, struct chunk_writer *w,
		     struct index_edit *edit)
{
	const struct segment *part = &original.parts[value];
	AUTO(chunk_window_release) struct chunk_window window = { 0 };
	AUTO_BUF bytes = { 0 };

	w->segment.salt = part->salt;
	for (uint32_t i = 0; i < part->sections[SECTION_FILTER].chunks; i++) {
		require(chunk_window_read(&window, part, SECTION_FILTER, i, &bytes));
		lay_over(&bytes, edit);
		chunk_add(w, SECTION_FILTER, buf_slice(&bytes), true);
	}
	chunk_end_section(w, SECTION_FILTER);
	changes_put(changes, SPACE_CHUNKS, original.keys[value], buf_slice(&w->value));
}

static void write_edited(struct slice input)
{
	AUTO(chunk_writer_release) struct chunk_writer postings = { 0 };
	AUTO(chunk_writer_release) struct chunk_writer crowds = { 0 };
	AUTO(changes_release) struct changes changes = { 0 };
	AUTO(env_close_p) struct env *env = NULL;
	AUTO_BUF record = { 0 };
	struct index_edit edits[VALUES] = { 0 };
	struct wire in = { input };
	struct index_edit *edit = &edits[get_fixed(&in, 1) % VALUES];

	edit->skip = get_fixed(&in, 1);
	edit->bytes = in.in;
	buf_set(&record, buf_slice(&original.record));
	lay_over(&record, &edits[RECORD]);
	changes_put(&changes, SPACE_META, original.keys[RECORD], buf_slice(&record));
	put_part(&changes, POSTINGS, &postings, &edits[POSTINGS]);
	put_part(&changes, CROWDS, &crowds, &edits[CROWDS]);
	must(env_open(original.store, ENV_WRITE, 0, &env, &fuzz_error));
	must(env_commit(env, &changes, &fuzz_error));
}

/* Gives whether all was found. */
static bool search(void)
{
	static const char *const views[] = { "by-token/word3/lines", "by-token/1555/lines",
					     "by-token/123/lines", "by-job/140/why" };
	AUTO(tree_close_p) struct tree *tree = NULL;
	AUTO_BUF content = { 0 };
	bool found = tree_open(original.store, &tree_defaults, &tree, &fuzz_error) >= 0;

	for (size_t i = 0; tree && i < COUNT_OF(views); i++)
		found &= fuzz_view(tree, slice_of(views[i]), &content) >= 0 && content.len;
	return found;
}

static void say(struct slice text)
{
	fuzz_touch(text);
}

/* Checking reads all of the group, as a merge does. */
static bool is_sound(void)
{
	AUTO(store_close_p) struct store *store = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;
	struct check_report report = { say };

	must(store_open(original.store, &(struct store_options){ 0 }, &store, &fuzz_error));
	must(store_snapshot(store, &snapshot, &fuzz_error));
	must(check_index(snapshot, &report, &fuzz_error));
	return !report.faults;
}

void fuzz_index(struct slice input)
{
	if (!original.store)
		load_original();
	write_edited(input);

	bool found = search();

	require(is_sound() ? found : input.len > 2);
}
