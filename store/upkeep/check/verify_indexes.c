/* Holds a segment's indexes against its lines by reading both, whichever encoder wrote them. */
#include "db/catalog/templates.h"
#include "db/segment/host_index.h"
#include "db/segment/key_table.h"
#include "db/segment/token_filter.h"
#include "text/token.h"
#include "upkeep/check/verify.h"

struct hashes {
	VEC(uint64_t) list;
};

struct index_check {
	struct scan *scan;
	uint64_t *pages;   /* for each string, those whose lines use it */
	uint64_t postings; /* a sum over each word of each string, which the table must undo */
	uint32_t letters;  /* of the current block's numbers */
	struct tokens tokens;
	struct hashes words, numbers;
	struct filter_blocks candidates;
	struct table_cursor cursor, probe;
};

static void reading_release(struct index_check *r)
{
	free(r->pages);
	tokens_release(&r->tokens);
	vec_release(&r->words.list);
	vec_release(&r->numbers.list);
	filter_blocks_release(&r->candidates);
	table_cursor_release(&r->cursor);
	table_cursor_release(&r->probe);
}

static int compare_hashes(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void drop_repeats(struct hashes *h)
{
	size_t kept = 0;

	vec_sort(&h->list, compare_hashes);
	vec_each(hash, &h->list)
		if (!kept || h->list.at[kept - 1] != *hash)
			h->list.at[kept++] = *hash;
	h->list.len = kept;
}

static int find_pages(struct index_check *r, struct error *err)
{
	const struct segment *segment = r->scan->segment;

	r->pages = xcalloc(segment->headers + segment->messages, sizeof(*r->pages));
	for (uint32_t line = 0, header, message; line < segment->lines; line++) {
		TRY(scan_value(r->scan, COLUMN_HEADER, line, &header, err));
		TRY(scan_value(r->scan, COLUMN_MESSAGE, line, &message, err));
		if (header >= segment->headers || message >= segment->messages)
			return segment_damaged(r->scan->snapshot->store, segment, err);
		r->pages[header] |= (uint64_t)1 << line / PAGE_LINES;
		r->pages[segment->headers + message] |= (uint64_t)1 << line / PAGE_LINES;
	}
	return 0;
}

static void note_tokens(struct index_check *r, uint32_t string, struct slice text)
{
	tokenize(&r->tokens, text);
	r->words.list.len = 0;
	for (size_t i = 0; i < tokens_count(&r->tokens); i++) {
		struct slice token = tokens_at(&r->tokens, i);

		if (token_is_word(token)) {
			vec_push(&r->words.list, slice_hash(token, string));
		} else {
			vec_push(&r->numbers.list, filter_hash(token));
			r->letters |= letters_of(token);
		}
	}
	drop_repeats(&r->words);
	vec_each(hash, &r->words.list)
		r->postings += *hash;
}

static int filter_names(struct index_check *r, uint32_t hash, uint32_t block, struct error *err)
{
	TRY(filter_find(r->scan->snapshot, r->scan->segment, hash, &r->candidates, err));
	vec_each(candidate, &r->candidates.list)
		if (*candidate == block)
			return 1;
	return 0;
}

static int block_is_found(struct index_check *r, uint32_t index, struct error *err)
{
	const struct block *block;
	int found = 1;

	TRY(scan_block(r->scan, index, &block, err));
	r->numbers.list.len = r->letters = 0;
	for (uint32_t i = 0; i < block->count; i++) {
		if (r->pages[block->first + i] & ~block->pages)
			return 0;
		note_tokens(r, block->first + i, block_string(block, i));
	}
	if (r->letters & ~r->scan->block_letters.at[index])
		return 0;
	drop_repeats(&r->numbers);
	for (size_t i = 0; i < r->numbers.list.len && found > 0; i++)
		found = filter_names(r, (uint32_t)r->numbers.list.at[i], index, err);
	return found;
}

static int word_is_found(struct index_check *r, struct error *err)
{
	const struct segment *segment = r->scan->segment;
	struct slice word = buf_slice(&r->cursor.key);
	struct wire in = { r->cursor.value };
	uint64_t pages = get_uint(&in);

	for (struct range run = { 0 }; get_run(&in, &run, segment->headers + segment->messages);) {
		for (uint32_t string = run.start; string < run.end; string++) {
			if (r->pages[string] & ~pages)
				return 0;
			r->postings -= slice_hash(word, string);
		}
	}
	TRY(filter_find(r->scan->snapshot, segment, filter_hash(word), &r->candidates, err));
	return !in.bad && r->candidates.list.len;
}

/* If keys are in order and a search finds the last of each chunk, it finds them all. */
static int table_is_found(struct index_check *r, enum section_id id, struct error *err)
{
	struct store *store = r->scan->snapshot->store;
	const struct segment *segment = r->scan->segment;
	AUTO_BUF last = { 0 };
	int more = table_seek(&r->cursor, store, segment, id, S(""), err);

	for (; more > 0; more = table_next(&r->cursor, err)) {
		struct slice key = buf_slice(&r->cursor.key);
		int found = slice_compare(buf_slice(&last), key) <= 0;

		if (found && !r->cursor.rest.in.len) {
			found = table_seek(&r->probe, store, segment, id, key, err);
			if (found > 0)
				found = slice_eq(buf_slice(&r->probe.key), key) &&
					r->probe.next_chunk <= r->cursor.next_chunk;
		}
		if (found > 0 && id == SECTION_WORDS)
			found = word_is_found(r, err);
		if (found <= 0)
			return found;
		buf_set(&last, key);
	}
	return more ? more : 1;
}

static int templates_agree(struct scan *scan, struct error *err)
{
	uint64_t sum = 0;

	TRY(scan_templates(scan, err));
	vec_each(use, &scan->templates)
		sum += slice_hash(S(""), use->id) * use->lines;
	for (uint32_t line = 0, template; line < scan->segment->lines; line++) {
		TRY(scan_value(scan, COLUMN_TEMPLATE, line, &template, err));
		sum -= slice_hash(S(""), template);
	}
	return !sum;
}

int verify_indexes(struct scan *scan, enum section_id *wrong, struct error *err)
{
	AUTO(reading_release) struct index_check r = { scan };
	int agree = 1;

	*wrong = SECTION_WORDS;
	TRY(find_pages(&r, err));
	for (uint32_t i = 0; i < scan->segment->sections[SECTION_BLOCKS].chunks && agree > 0; i++)
		agree = block_is_found(&r, i, err);
	if (agree > 0)
		agree = table_is_found(&r, SECTION_WORDS, err);
	if (agree > 0)
		agree = !r.postings;
	for (enum section_id id = SECTION_FACTS; is_fact_section(id) && agree > 0; id++)
		agree = table_is_found(&r, *wrong = id, err);
	if (agree <= 0)
		return agree;
	*wrong = SECTION_PAGE_HOSTS;
	agree = host_pages_agree(scan, err);
	if (agree <= 0)
		return agree;
	*wrong = SECTION_TEMPLATES;
	return templates_agree(scan, err);
}
