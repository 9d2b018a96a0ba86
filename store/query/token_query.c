/*
 * Finds one token, or a part of one, in each place where a line can hold it: a string, its host or
 * its fraction. The indexes know whole tokens; for a part, each distinct string is searched at most
 * once.
 */
#include "db/segment/block_search.h"
#include "db/segment/each_block.h"
#include "db/segment/host_index.h"
#include "db/segment/key_table.h"
#include "db/segment/token_filter.h"
#include "query/fraction.h"
#include "query/line_test.h"
#include "query/text.h"
#include "text/token.h"

struct token_query {
	struct query query;
	enum match_kind kind;
	bool is_term; /* of several tokens, and no address */
	uint32_t hash;
	struct fraction_needle fraction;
	struct buf cased; /* of query_cased_part() */
};

struct token_state {
	struct block_needle needles[PARALLEL_THREADS];
	struct filter_blocks blocks;
	struct table_cursor words;
	struct host_marks hosts; /* those that have the token; `wanted` is NULL if none has */
	struct buf strings;      /* a mark for each of the segment's strings, once one is found */
	struct buf suspects;     /* a mark for each of its blocks that is to be searched */
	VEC(uint32_t) due;       /* those of them that are being searched */
	bool in_headers, in_messages;
	uint64_t pages;                 /* a bit for each page that may use one of them */
	const struct segment *searched; /* whose strings those are */
};

uint8_t *hosts_with_token(const struct hosts *hosts, struct slice token, enum match_kind kind)
{
	const struct interner *names = &hosts->names;
	AUTO_FREE uint8_t *groups = trigrams_allow(&hosts->sketches, token);
	AUTO(matcher_free_p) struct matcher *matcher = matcher_new(token, kind);
	uint8_t *marks = NULL;

	for (size_t group = 0; group < hosts->sketches.count; group++) {
		struct slice rest = groups[group] ? host_group(hosts, group) : S("");
		size_t id = group * HOST_GROUP;

		for (const char *at; rest.len && (at = matcher_find(matcher, rest));) {
			while (names->text.at + names->ends.at[id] <= at)
				id++;
			marks = marks ? marks : xcalloc(names->ends.len, 1);
			marks[id] = 1;
			rest = slice_between(names->text.at + names->ends.at[id], slice_end(rest));
		}
	}
	return marks;
}

static int token_start(const struct query *query, const struct snapshot *snapshot, void **state,
		       UNUSED struct error *err)
{
	const struct token_query *q = (const struct token_query *)query;
	struct token_state *s = NEW(struct token_state);

	for (int i = 0; i < PARALLEL_THREADS; i++) {
		block_needle_start(&s->needles[i], query_text(query), q->kind);
		matcher_require_case(s->needles[i].matcher, buf_slice(&q->cased));
	}
	s->hosts.wanted = hosts_with_token(snapshot->hosts, query_text(query), q->kind);
	*state = s;
	return 0;
}

static void token_stop(void *state)
{
	struct token_state *s = state;

	for (int i = 0; i < PARALLEL_THREADS; i++)
		block_needle_release(&s->needles[i]);
	vec_release(&s->due);
	buf_release(&s->suspects);
	filter_blocks_release(&s->blocks);
	table_cursor_release(&s->words);
	host_marks_release(&s->hosts);
	buf_release(&s->strings);
	free(s);
}

static char *string_marks(struct token_state *s, const struct segment *segment)
{
	size_t count = segment->headers + segment->messages;

	if (!s->strings.len)
		memset(buf_room(&s->strings, count), 0, count);
	s->strings.len = count;
	return s->strings.at;
}

static void mark_strings(struct token_state *s, const struct segment *segment, struct range run)
{
	memset(string_marks(s, segment) + run.start, 1, run.end - run.start);
	s->in_headers |= run.start < segment->headers;
	s->in_messages |= run.end > segment->headers;
}

/* Marks the strings of the word that the cursor is on, and the blocks whose variables have it. */
static int mark_word(struct token_state *s, struct scan *scan, struct error *err)
{
	const struct segment *segment = scan->segment;
	uint32_t strings = segment->headers + segment->messages;
	struct wire postings = { s->words.value };

	s->pages |= get_uint(&postings);
	for (struct range run = { 0 };
	     get_run(&postings, &run, strings + (uint32_t)s->suspects.len);) {
		uint32_t border = MIN(MAX(strings, run.start), run.end);

		if (run.start < border)
			mark_strings(s, segment, (struct range){ run.start, border });
		if (border < run.end)
			memset(s->suspects.at + (border - strings), 1, run.end - border);
	}
	return postings.bad ? segment_damaged(scan->snapshot->store, segment, err) : 0;
}

static int find_word(struct token_state *s, struct slice word, struct scan *scan, struct error *err)
{
	int found = table_seek(&s->words, scan->snapshot->store, scan->segment, SECTION_WORDS, word,
			       err);

	return found > 0 && slice_eq(buf_slice(&s->words.key), word) ? mark_word(s, scan, err)
								     : found;
}

static int search_words(struct token_state *s, struct scan *scan, struct error *err)
{
	struct slice part = s->needles->text;
	bool is_prefix = s->needles->kind == MATCH_PREFIX;
	int more = table_seek(&s->words, scan->snapshot->store, scan->segment, SECTION_WORDS,
			      is_prefix ? part : S(""), err);

	for (; more > 0; more = table_next(&s->words, err)) {
		struct slice word = buf_slice(&s->words.key);

		if (is_prefix && !slice_starts(word, part))
			break;
		if (word.len >= part.len && memmem(word.ptr, word.len, part.ptr, part.len))
			TRY(mark_word(s, scan, err));
	}
	return more;
}

/* Leaves the block's mark set only if it has the token. */
static bool search_block(void *state, unsigned member, const struct packed_block *block)
{
	struct token_state *s = state;
	int found =
		block_search(block, s->searched, &s->needles[member], s->strings.at + block->first);

	s->suspects.at[block->index] = (char)(found != 0);
	return found >= 0;
}

/* Searches the suspect blocks that these pages use. Those that are left stay suspect. */
static int search_suspects(struct token_state *s, struct scan *scan, uint64_t pages,
			   struct error *err)
{
	s->due.len = 0;
	for (uint32_t i = 0; i < s->suspects.len; i++) {
		if (!s->suspects.at[i])
			continue;
		TRY(scan_block_list(scan, err));
		string_marks(s, scan->segment);
		if (scan->block_pages.at[i] & pages)
			vec_push(&s->due, i);
	}
	TRY(scan_each_block(scan, s->due.at, s->due.len, search_block, s, err));
	vec_each(i, &s->due) {
		if (!s->suspects.at[*i])
			continue;
		s->suspects.at[*i] = 0;
		s->pages |= scan->block_pages.at[*i];
		*(scan->block_starts.at[*i] < scan->segment->headers ? &s->in_headers
								     : &s->in_messages) = true;
	}
	return 0;
}

/* Whether a word can have it as a part. */
static bool fits_a_word(struct slice part)
{
	size_t digits = 0;

	for (size_t i = 0; i < part.len; i++)
		digits += is_digit(part.ptr[i]);
	return digits <= WORD_DIGITS;
}

/*
 * A part lies in a word, which the table has, or in a number, whose block then has its letters.
 * Where that spares too few blocks to pay for reading the table, all are searched.
 */
static int find_part(struct token_state *s, struct scan *scan, uint64_t pages, struct error *err)
{
	enum { CHUNKS_A_BLOCK = 2 };
	uint32_t letters = letters_of(s->needles->text);
	uint32_t spared = 0;

	TRY(scan_block_list(scan, err));
	for (uint32_t i = 0; i < s->suspects.len; i++)
		spared += scan->block_pages.at[i] & pages && letters & ~scan->block_letters.at[i];
	if (fits_a_word(s->needles->text)) {
		if (spared * CHUNKS_A_BLOCK >= scan->segment->sections[SECTION_WORDS].chunks)
			TRY(search_words(s, scan, err));
		else
			letters = 0;
	}
	for (uint32_t i = 0; i < s->suspects.len; i++)
		if (!(letters & ~scan->block_letters.at[i]))
			s->suspects.at[i] = 1;
	return 0;
}

static int find_whole(const struct token_query *q, struct token_state *s, struct scan *scan,
		      struct error *err)
{
	struct slice token = query_text(&q->query);

	if (token_is_word(token)) {
		TRY(filter_find(scan->snapshot, scan->segment, q->hash, &s->blocks, err));
		return s->blocks.list.len ? find_word(s, token, scan, err) : 0;
	}
	TRY(filter_find_number(scan, token, &s->blocks, err));
	vec_each(block, &s->blocks.list)
		s->suspects.at[*block] = 1;
	return 0;
}

/* A term is in blocks that have all its whole tokens. */
static int find_term(const struct token_query *q, struct token_state *s, struct scan *scan,
		     struct error *err)
{
	AUTO(tokens_release) struct tokens tokens = { 0 };
	char *suspects = memset(s->suspects.at, 1, s->suspects.len);

	tokenize(&tokens, query_text(&q->query));
	for (size_t t = 0; t < tokens_count(&tokens); t++) {
		if (token_kind(&tokens, tokens_at(&tokens, t), q->kind) != MATCH_TOKEN)
			continue;
		TRY(filter_find_number(scan, tokens_at(&tokens, t), &s->blocks, err));
		vec_each(block, &s->blocks.list)
			suspects[*block] |= 2;
		for (size_t i = 0; i < s->suspects.len; i++)
			suspects[i] = (char)(suspects[i] == 3);
	}
	return 0;
}

/* Asks the indexes, once for each segment. */
static int find_suspects(const struct token_query *q, struct token_state *s, struct scan *scan,
			 uint64_t pages, struct error *err)
{
	uint32_t blocks = scan->segment->sections[SECTION_BLOCKS].chunks;

	if (s->searched == scan->segment)
		return 0;
	if (blocks > scan->segment->headers + scan->segment->messages)
		return segment_damaged(scan->snapshot->store, scan->segment, err);
	s->searched = NULL;
	s->in_headers = s->in_messages = false;
	s->pages = s->strings.len = s->suspects.len = 0;
	memset(buf_room(&s->suspects, blocks), 0, blocks);
	s->suspects.len = blocks;
	TRY(q->is_term               ? find_term(q, s, scan, err)
	    : q->kind == MATCH_TOKEN ? find_whole(q, s, scan, err)
				     : find_part(s, scan, pages, err));
	s->searched = scan->segment;
	return 0;
}

/* How many strings the suspect blocks of these pages have. Adds their pages to *used. */
static int weigh_suspects(const struct token_state *s, struct scan *scan, uint64_t pages,
			  uint64_t *used, struct error *err)
{
	uint32_t strings = 0;

	for (uint32_t i = 0; i < s->suspects.len; i++) {
		if (!s->suspects.at[i])
			continue;
		TRY(scan_block_list(scan, err));
		*used |= scan->block_pages.at[i] & pages;
		if (scan->block_pages.at[i] & pages)
			strings += scan->block_starts.at[i + 1] - scan->block_starts.at[i];
	}
	return (int)strings;
}

/* `hits` has none yet. */
static int mark_by_host(struct scan *scan, uint32_t page, struct range lines,
			struct host_marks *hosts, uint64_t *hits, struct error *err)
{
	const uint32_t *flags = NULL;

	TRY(scan_match_hosts(scan, page, lines, hosts, hits, err));
	for (uint32_t w = 0; w < PAGE_WORDS; w++) {
		if (hits[w] && !flags)
			TRY(scan_part(scan, COLUMN_FLAGS, page, lines_among(hits), &flags, err));
		for (uint64_t bits = hits[w]; bits; bits &= bits - 1)
			if (!(flags[w * 64 + (uint32_t)__builtin_ctzll(bits)] & FLAG_HOST_IN_TEXT))
				hits[w] &= ~(bits & -bits);
	}
	return 0;
}

/* A bit for each page that may hold the token in each way. */
struct places {
	uint64_t strings, hosts, fractions;
};

static int find_places(const struct token_query *q, struct token_state *s, struct scan *scan,
		       uint64_t pages, struct places *out, struct error *err)
{
	TRY(find_suspects(q, s, scan, pages, err));
	*out = (struct places){ s->pages & pages, s->hosts.wanted ? pages : 0,
				scan->segment->fraction_widths & q->fraction.widths ? pages : 0 };
	TRY(weigh_suspects(s, scan, pages, &out->strings, err));
	return scan_host_pages(scan, &s->hosts, &out->hosts, err);
}

static int token_keep_pages(const struct query *query, void *state, struct scan *scan,
			    uint64_t *pages, struct error *err)
{
	struct places in;

	TRY(find_places((const struct token_query *)query, state, scan, *pages, &in, err));
	*pages = in.strings | in.hosts | in.fractions;
	return 0;
}

static int keep_by_places(const struct query *query, void *state, struct scan *scan,
			  struct lineset *set, struct error *err)
{
	const struct token_query *q = (const struct token_query *)query;
	struct token_state *s = state;
	struct places in;
	bool any = false;

	TRY(search_suspects(s, scan, lineset_pages(set), err));
	TRY(find_places(q, s, scan, lineset_pages(set), &in, err));

	uint64_t pages = in.strings | in.hosts | in.fractions;

	if (pages)
		lineset_keep_pages(set, pages);
	for (; pages; pages &= pages - 1) {
		uint32_t page = (uint32_t)__builtin_ctzll(pages);
		struct range lines = lineset_in_page(set, page);
		uint64_t hits[PAGE_WORDS] = { 0 };

		if (in.hosts >> page & 1)
			TRY(mark_by_host(scan, page, lines, &s->hosts, hits, err));
		if (s->in_headers && in.strings >> page & 1)
			TRY(scan_match(scan, COLUMN_HEADER, page, lines, s->strings.at, hits, err));
		if (s->in_messages && in.strings >> page & 1)
			TRY(scan_match(scan, COLUMN_MESSAGE, page, lines,
				       s->strings.at + scan->segment->headers, hits, err));
		if (in.fractions)
			TRY(fraction_match(&q->fraction, scan, page, hits, err));
		any |= lineset_keep_bits(set, page, hits);
	}
	return any;
}

static int token_keep(const struct query *query, void *state, struct scan *scan,
		      struct lineset *set, struct error *err)
{
	enum { STRINGS_A_LINE = 256 }; /* that are as quick to search as one line is to read */
	struct token_state *s = state;
	uint64_t pages = lineset_pages(set);

	TRY(find_suspects((const struct token_query *)query, s, scan, pages, err));

	int strings = weigh_suspects(s, scan, pages, &(uint64_t){ 0 }, err);

	TRY(strings);
	if (strings && lineset_count(set) * STRINGS_A_LINE < (uint32_t)strings)
		return keep_lines(test_matcher, s->needles->matcher, scan, set, err);
	return keep_by_places(query, state, scan, set, err);
}

static bool token_reads_columns(const void *state)
{
	return ((const struct token_state *)state)->hosts.wanted;
}

static void token_keep_segments(const struct query *query, const struct snapshot *snapshot,
				struct segment_set *set)
{
	const struct token_query *q = (const struct token_query *)query;

	if (q->kind != MATCH_TOKEN || q->is_term)
		return;

	AUTO_FREE uint8_t *hosts = hosts_with_token(snapshot->hosts, query_text(query), q->kind);

	if (!hosts)
		index_keep_token(snapshot, query_text(query), q->fraction.widths, set);
}

static void token_release(struct query *query)
{
	buf_release(&((struct token_query *)query)->cased);
}

struct query *query_token_part(struct slice part, enum match_kind kind)
{
	static const struct query_type type = { token_start,
						token_stop,
						token_keep,
						token_release,
						.reads_columns = token_reads_columns,
						.keep_pages = token_keep_pages,
						.keep_segments = token_keep_segments };
	/* Numbers stand in many places, so let a word or an id narrow the search first. */
	enum query_cost whole = token_is_word(part) || !crowd_of(part) ? COST_INDEX : COST_COLUMN;
	struct token_query *q =
		query_new_text(&type, kind == MATCH_TOKEN ? whole : COST_STRINGS, sizeof(*q), part);

	q->kind = kind;
	for (size_t i = 0; i < part.len; i++)
		q->is_term |= header_end_bit(part.ptr[i]) != 0;
	q->is_term &= kind != MATCH_TOKEN || !address_read(part, &(uint64_t){ 0 });
	q->hash = filter_hash(part);
	q->fraction = fraction_needle_of(part, kind);
	return &q->query;
}

struct query *query_cased_part(struct slice cased)
{
	AUTO_BUF folded = { 0 };

	text_fold(&folded, cased);

	struct query *query = query_token_part(buf_slice(&folded), MATCH_SUBSTRING);

	buf_set(&((struct token_query *)query)->cased, cased);
	return query;
}

struct query *query_token(struct slice token)
{
	return query_token_part(token, MATCH_TOKEN);
}
