#include "db/segment/segment_hashes.h"

#include "base/cancel.h"
#include "db/segment/key_table.h"
#include "db/segment/token_filter.h"

/* How many of a key's first bits are hashed: most of a job's number, or one name of a path. */
static const unsigned hashed_bits[FACT_TABLES] = {
	[FACT_JOB] = 60,
	[FACT_JOB_VALUES] = 60,
	[FACT_JOB_PATH] = 40,
};

static bool leading_bits(struct slice key, unsigned bits, uint64_t *value)
{
	struct wire in = { key };

	*value = get_fixed(&in, (bits + 7) / 8) >> (8 - bits % 8) % 8;
	return bits && !in.bad;
}

bool facts_hash(enum fact_table table, struct slice first, struct slice last, uint32_t *hash)
{
	uint64_t low;
	uint64_t high;

	if (!leading_bits(first, hashed_bits[table], &low) ||
	    !leading_bits(last, hashed_bits[table], &high) || low != high)
		return false;
	low = htole64(low);
	*hash = (uint32_t)(slice_hash((struct slice){ (const char *)&low, sizeof(low) },
				      SECTION_FACTS + table) >>
			   32);
	return true;
}

void hashes_add_key(struct segment_hashes *hashes, enum section_id id, struct slice key)
{
	uint32_t hash;

	if (is_fact_section(id) &&
	    facts_hash((enum fact_table)(id - SECTION_FACTS), key, key, &hash) &&
	    (!hashes->len || *vec_last(hashes) != hash))
		vec_push(hashes, hash);
}

enum { RECENT_HASHES = 4096 };

struct token_hasher {
	struct segment_hashes *out;
	struct tokens tokens;
	uint32_t crowd_lengths;         /* of the block in hand, a bit for each */
	uint64_t recent[RECENT_HASHES]; /* 1 + a hash, which spares most repeats */
};

static void token_hasher_release(struct token_hasher *h)
{
	tokens_release(&h->tokens);
}

static void add_token(struct token_hasher *h, struct slice token)
{
	if (!token.len ||
	    (h->crowd_lengths && h->crowd_lengths >> crowd_of(token) & 1 && !token_is_word(token)))
		return;

	uint32_t hash = filter_hash(token);
	uint64_t *recent = &h->recent[hash % RECENT_HASHES];

	if (*recent != (uint64_t)hash + 1)
		vec_push(h->out, hash);
	*recent = (uint64_t)hash + 1;
}

static int add_block(struct token_hasher *h, struct scan *scan, uint32_t index, struct error *err)
{
	const struct block *block;

	TRY(cancel_check(err));
	TRY(scan_block(scan, index, &block, err));
	h->crowd_lengths = 0;
	vec_each(crowd, &scan->crowds)
		h->crowd_lengths |= (uint32_t)(crowd->block == index) << crowd->length;
	tokenize(&h->tokens, buf_slice(&block->text));
	for (size_t i = 0; i < tokens_count(&h->tokens); i++) {
		add_token(h, tokens_at(&h->tokens, i));
		add_token(h, address_at(&h->tokens, i));
	}
	return 0;
}

static int add_table(struct segment_hashes *hashes, struct scan *scan, enum section_id id,
		     struct error *err)
{
	AUTO(table_cursor_release) struct table_cursor cursor = { 0 };
	int found = table_seek(&cursor, scan->snapshot->store, scan->segment, id, S(""), err);

	for (; found > 0; found = table_next(&cursor, err))
		hashes_add_key(hashes, id, buf_slice(&cursor.key));
	return found;
}

int scan_hashes(struct scan *scan, struct segment_hashes *hashes, struct error *err)
{
	AUTO(token_hasher_release) struct token_hasher hasher = { hashes };

	TRY(scan_block_list(scan, err));
	for (uint32_t block = 0; block < scan->segment->sections[SECTION_BLOCKS].chunks; block++)
		TRY(add_block(&hasher, scan, block, err));
	for (enum fact_table table = 0; table < FACT_TABLES; table++)
		if (hashed_bits[table])
			TRY(add_table(hashes, scan, SECTION_FACTS + table, err));
	return 0;
}
