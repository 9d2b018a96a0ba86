/* Holds a segment's indexes against its lines by reading both, whichever encoder wrote them. */
#include "db/catalog/templates.h"
#include "db/segment/host_index.h"
#include "db/segment/key_table.h"
#include "db/segment/string_words.h"
#include "db/segment/token_filter.h"
#include "text/token.h"
#include "upkeep/check/verify.h"

struct index_check {
	struct scan *scan;
	uint64_t *pages; /* for each string, those whose lines use it */
	struct string_words words;
	struct tokens tokens;
	struct interner numbers; /* of the current block */
	struct filter_blocks candidates;
	struct table_cursor cursor, probe;
};

static void reading_release(struct index_check *r)
{
	free(r->pages);
	string_words_release(&r->words);
	tokens_release(&r->tokens);
	intern_release(&r->numbers);
	filter_blocks_release(&r->candidates);
	table_cursor_release(&r->cursor);
	table_cursor_release(&r->probe);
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

static int number_is_found(struct index_check *r, struct slice token, uint32_t block,
			   struct error *err)
{
	uint32_t known = intern_count(&r->numbers);

	if (!token.len || token_is_word(token) || intern(&r->numbers, token) < known)
		return 1;
	if (letters_of(token) & ~r->scan->block_letters.at[block])
		return 0;
	TRY(filter_find_number(r->scan, token, &r->candidates, err));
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
	for (uint32_t i = 0; i < block->count; i++)
		if (r->pages[block->first + i] & ~block->pages)
			return 0;
	intern_clear(&r->numbers);
	tokenize(&r->tokens, buf_slice(&block->text));
	for (size_t i = 0; i < tokens_count(&r->tokens) && found > 0; i++) {
		found = number_is_found(r, tokens_at(&r->tokens, i), index, err);
		if (found > 0)
			found = number_is_found(r, address_at(&r->tokens, i), index, err);
	}
	return found;
}

/* Strikes a word from a string's list, and gives whether it was there. */
static bool strike(struct word_lists *lists, uint32_t string, uint32_t word)
{
	struct range list = word_list_at(lists, string);
	bool was_there = false;

	for (uint32_t *at = lists->words.at + list.start; at < lists->words.at + list.end; at++) {
		was_there |= *at == word;
		*at = *at == word ? INTERN_NONE : *at;
	}
	return was_there;
}

/* Strikes the cursor's word wherever its postings lead. A string that they name must have it. */
static int word_is_found(struct index_check *r, struct error *err)
{
	const struct segment *segment = r->scan->segment;
	const uint32_t *starts = r->scan->block_starts.at;
	uint32_t strings = segment->headers + segment->messages;
	struct slice text = buf_slice(&r->cursor.key);
	uint32_t word = intern_find(&r->words.names, text);
	struct wire in = { r->cursor.value };
	uint64_t pages = get_uint(&in);

	for (struct range run = { 0 };
	     get_run(&in, &run, strings + segment->sections[SECTION_BLOCKS].chunks);) {
		for (uint32_t at = run.start; at < MIN(run.end, strings); at++)
			if (r->pages[at] & ~pages || !strike(&r->words.of_strings, at, word))
				return 0;
		for (uint32_t at = MAX(run.start, strings); at < run.end; at++)
			for (uint32_t s = starts[at - strings]; s < starts[at - strings + 1]; s++)
				strike(&r->words.of_strings, s, word);
	}
	TRY(filter_find(r->scan->snapshot, segment, filter_hash(text), &r->candidates, err));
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

static int words_are_found(struct index_check *r, struct error *err)
{
	size_t strings = r->scan->segment->headers + r->scan->segment->messages;
	AUTO_FREE char *all = memset(xmalloc(strings), 1, strings);

	TRY(scan_string_words(r->scan, all, &r->words, err));

	int found = table_is_found(r, SECTION_WORDS, err);

	vec_each(word, &r->words.of_strings.words)
		if (*word != INTERN_NONE)
			return MIN(found, 0);
	return found;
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
		agree = words_are_found(&r, err);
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
