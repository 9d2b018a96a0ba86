/*
 * Format 1 has today's databases, keys and checksums, and today's dead lines, hosts, templates, log
 * of removals and what was learned. These differ:
 *
 *   segments in their blocks (old_blocks.h) and their indexes of tokens
 *   meta 0   the time of creation (int) and the zone (text)
 *   meta 1   ends after the latest batch time, with a 0
 *   sources  by id: name, identity and format as texts; files, last line number, live lines, first
 *            and last line in the store; batch time (int); whether it is forgotten
 *   files    by source and index, as read_file() has it; by source and 2^32 + index, the marks
 *            of its expired lines
 *   names    by two hashes of a name, identity or job key, a source
 */
#include "upkeep/format1/convert.h"

#include <stdio.h>

#include "base/cancel.h"
#include "db/catalog/catalog.h"
#include "db/segment/chunk.h"
#include "formats/reader.h"
#include "ingest/pipeline/feed.h"

#include "base/path.h"
#include "upkeep/format1/old_blocks.h"

enum { COMMIT_BYTES = 8 << 20 };

struct conversion {
	struct env *old, *to;
	struct option_digests *digests;
	struct state state;
	struct catalog_edits catalog;
	struct changes changes;
};

static void conversion_release(struct conversion *c)
{
	catalog_edits_release(&c->catalog);
	changes_release(&c->changes);
}

/* The value lasts as long as the transaction, and is bad if there is none. */
static int get(struct txn *txn, enum space space, struct db_key key, struct wire *out,
	       struct error *err)
{
	*out = (struct wire){ 0 };

	int found = txn_get(txn, space, key, &out->in, err);

	out->bad = found <= 0;
	return found;
}

/* Returns 0 for format 1, and 2 for a database that has been upgraded. */
static int read_state(struct txn *txn, struct state *state, struct error *err)
{
	struct wire in;

	TRY(txn_check_current(txn, err));
	TRY(get(txn, SPACE_META, (struct db_key){ META_STATE }, &in, err));

	uint64_t format = state_decode_start(&in, state);

	if (in.bad)
		return env_damaged(txn->env, "its header", err);
	return format && format != 2 ? env_too_new(txn->env, err) : (int)format;
}

int is_format_1(struct env *old, struct error *err)
{
	AUTO_TXN txn = { 0 };

	TRY(txn_begin(old, &txn, err));

	int format = read_state(&txn, &(struct state){ 0 }, err);

	return format < 0 ? format : !format;
}

static int commit(struct conversion *c, struct error *err)
{
	TRY(cancel_check(err));
	TRY(catalog_flush(&c->catalog, c->to, &c->state, &c->changes, err));
	return env_commit(c->to, &c->changes, err);
}

static int commit_if_due(struct conversion *c, struct error *err)
{
	return catalog_edits_size(&c->catalog) + c->changes.values.len < COMMIT_BYTES
		       ? 0
		       : commit(c, err);
}

static int convert_header(struct conversion *c, struct error *err)
{
	AUTO_TXN txn = { 0 };
	struct wire in;

	TRY(txn_begin(c->old, &txn, err));
	TRY(read_state(&txn, &c->state, err));
	TRY(get(&txn, SPACE_META, (struct db_key){ META_CREATION }, &in, err));

	int64_t created = get_int(&in);
	AUTO_FREE char *zone = slice_dup(get_text(&in));

	/* Serials start at random, so their top bits are the same in a store and its seals. */
	creation_put(&c->changes, created, (uint64_t)created << 16 ^ c->state.serial >> 40, zone,
		     "0.1.0, in format 1", "15.0.0");
	return in.bad ? env_damaged(c->old, "its header", err) : 0;
}

/* Copies the values of a database from a key on, as they are. */
static int copy_values(struct conversion *c, enum space space, struct db_key key, uint64_t last,
		       struct error *err)
{
	for (;; key.low++) {
		AUTO_TXN txn = { 0 };
		struct slice value;

		TRY(txn_begin(c->old, &txn, err));

		int found = txn_seek(&txn, space, &key, &value, err);

		if (found <= 0 || key.high > last)
			return MIN(found, 0);
		changes_put(&c->changes, space, key, value);
		txn_end(&txn);
		TRY(commit_if_due(c, err));
	}
}

static int copy_segment(struct conversion *c, struct store *store, uint64_t id, uint32_t *lines,
			struct error *err)
{
	struct segment segment = { .id = id };
	AUTO_BUF value = { 0 };
	AUTO(chunk_writer_release) struct chunk_writer out = { 0 };
	AUTO_TXN txn = { 0 };
	struct wire in;

	TRY(txn_begin(c->old, &txn, err));
	TRY(get(&txn, SPACE_SEGMENTS, (struct db_key){ id }, &in, err));
	if (segment_decode(in.in, &segment) < 0)
		return env_damaged(c->old, "the list of segments", err);

	size_t size = segment_stored_bytes(&segment);
	uint64_t place = txn_place_chunks(&txn, (struct db_key){ id }, size, false, &value);

	txn_end(&txn);
	if (place && env_read_at(c->old, place, buf_room(&value, size), size))
		value.len = size;
	segment.copy = value;
	if (respell_segment(store, &segment, &out, err) < 0)
		return env_damaged(c->old, "a segment", err);
	*lines = segment.lines;
	out.segment.young = false;
	segment_put(&c->changes, &out.segment, buf_slice(&out.value));
	return commit(c, err);
}

static int copy_segments(struct conversion *c, struct error *err)
{
	AUTO(store_close_p)
	struct store *named = store_new(env_path(c->old), &(struct store_options){ 0 });
	uint32_t lines = 0;

	for (uint64_t id = 0; id < c->state.lines; id += lines)
		TRY(copy_segment(c, named, id, &lines, err));
	return 0;
}

/* Reads the record of a file, and returns the digest of its options. */
static uint32_t read_file(struct wire *in, struct source_file *out)
{
	out->first_line_hash = get_fixed(in, 8);
	out->version = get_uint(in);
	out->lines = get_uint(in);
	out->bytes = get_uint(in);
	out->hash = get_fixed(in, 8);
	out->tail_bytes = get_uint(in);
	out->tail_hash = get_uint(in);
	out->tail_line = get_uint(in);
	out->tail_number = get_uint(in);
	out->times.untimed = get_uint(in);
	out->times.last_untimed = get_uint(in);
	out->times.first = get_int(in);
	out->times.last = get_int(in);
	out->times.carry.seconds = (uint32_t)get_uint(in);
	out->times.carry.nanos = (uint32_t)get_uint(in);
	out->times.carry.host = (uint32_t)get_uint(in);
	out->times.carry.year = (int32_t)get_int(in);
	out->times.carry.year_second = (uint32_t)get_uint(in);
	return (uint32_t)get_uint(in);
}

static int convert_file(struct conversion *c, struct txn *txn, struct source *source,
			struct error *err)
{
	uint32_t index = (uint32_t)source->files.len;
	uint32_t id = (uint32_t)c->state.files++;
	struct slice identity = slice_of(source->identity);
	struct source_file file = { 0 };
	struct wire in;

	TRY(get(txn, SPACE_FILES, (struct db_key){ source->id, index }, &in, err));
	vec_push(&c->digests->list, read_file(&in, &file));
	if (in.bad)
		return env_damaged(c->old, "the list of files", err);
	snprintf(file.format, sizeof(file.format), "%s", source->format);
	file.version = 0; /* so that an ingest looks at it again, and completes its origin */
	vec_push(&source->files, id);
	catalog_put_file(&c->catalog, id, &file);
	slice_skip(&identity, S("name:"));

	AUTO_ORIGIN origin = { xstrdup(source->identity),
			       slice_dup(base_name(identity)),
			       OWNER_UNKNOWN,
			       OWNER_UNKNOWN,
			       OWNER_UNKNOWN,
			       source->batch_time * MICROS,
			       .gaps = ORIGIN_GUESSED };

	catalog_put_origin(&c->catalog, id, &origin);

	int expired = get(txn, SPACE_FILES,
			  (struct db_key){ source->id, (uint64_t)1 << 32 | index }, &in, err);

	if (expired > 0)
		changes_put(&c->changes, SPACE_FILES, expired_key(source->id, index), in.in);
	return expired;
}

bool name_gives_job(const char *path, struct job_id *out)
{
	struct file_info file = { .options = &(struct read_options){ 0 } };

	name_pattern_match(NULL, slice_of(path), &file.name);
	file_find_job(&file);
	*out = file.job;
	return file.has_job;
}

/* An empty output was known by a hash of its job's key. This tries the key that its name gives. */
static int convert_tag(struct txn *txn, struct source *source, struct error *err)
{
	struct job_id job;
	struct wire in;

	if (!name_gives_job(source->identity, &job))
		return 0;

	struct job_key key = job_key_of(&job);
	struct slice tag = job_key_slice(&key);

	TRY(get(txn, SPACE_NAMES, (struct db_key){ slice_hash(tag, 4), slice_hash(tag, 5) }, &in,
		err));
	if (!in.bad)
		buf_set(&source->tag, tag);
	return 0;
}

static int convert_source(struct conversion *c, uint32_t id, struct error *err)
{
	AUTO_SOURCE source = { id };
	AUTO_TXN txn = { 0 };
	struct wire in;

	TRY(txn_begin(c->old, &txn, err));
	TRY(get(&txn, SPACE_SOURCES, (struct db_key){ id }, &in, err));
	source.name = slice_dup(get_text(&in));
	source.identity = slice_dup(get_text(&in));
	source.format = slice_dup(get_text(&in));

	uint64_t files = get_uint(&in);

	source.lines = get_uint(&in);
	source.live_lines = get_uint(&in);
	source.first_line = get_uint(&in);
	source.last_line = get_uint(&in);
	source.batch_time = get_int(&in);
	source.forgotten = get_uint(&in);
	if (in.bad)
		return env_damaged(c->old, "the list of sources", err);
	while (source.files.len < files)
		TRY(convert_file(c, &txn, &source, err));
	TRY(source.lines ? 0 : convert_tag(&txn, &source, err));
	catalog_put_source(&c->catalog, &source);
	catalog_index_source(&c->catalog, &source);
	txn_end(&txn);
	return commit_if_due(c, err);
}

int convert_database(struct env *old, struct env *to, struct option_digests *digests,
		     struct error *err)
{
	static const enum space same[] = { SPACE_DEAD, SPACE_HOSTS, SPACE_TEMPLATES };
	AUTO(conversion_release) struct conversion c = { old, to, digests };

	TRY(convert_header(&c, err));
	TRY(copy_values(&c, SPACE_META, (struct db_key){ META_LEARNED }, META_ERASED, err));
	for (size_t i = 0; i < COUNT_OF(same); i++)
		TRY(copy_values(&c, same[i], (struct db_key){ 0 }, UINT64_MAX, err));
	TRY(copy_segments(&c, err));
	for (uint32_t id = 0; id < c.state.sources; id++)
		TRY(convert_source(&c, id, err));
	TRY(commit(&c, err));
	state_put(&c.changes, &c.state);
	return commit(&c, err);
}
