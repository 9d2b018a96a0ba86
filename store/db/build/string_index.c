#include "db/build/string_index.h"

#include "base/memory_budget.h"
#include "db/codec/runs.h"
#include "db/segment/key_table.h"
#include "db/segment/token_filter.h"
#include "text/token.h"

enum { SMALLEST_CROWD = 512, RECENT_BITS = 12, SHORT_TOKEN = 16 };
#define NOT_A_WORD UINT32_MAX

/* A short token that was seen lately. Most are, and then cost no hash and no lookup. */
struct recent {
	uint64_t text[2];
	uint32_t word;
	uint32_t block; /* in which it last went into the filter */
};

/* A word's postings are runs of places: first the strings by their numbers, and then the blocks. */
struct word_run {
	uint32_t word;
	struct range run;
};

struct word {
	struct range open[2]; /* its latest runs of strings and of blocks */
	uint32_t closed;      /* how many came before */
	uint64_t pages;       /* that use the strings */
};

/* A single string, or strings of a pattern that are stored together. */
struct index_item {
	struct range strings;
	uint64_t pages;
};

/* The open block's tokens of one length that may be a crowd. */
struct crowd_tally {
	uint32_t count, hashes[SMALLEST_CROWD];
	uint64_t least, greatest;
};

struct indexer {
	struct block_writer writer;
	struct buf lists; /* the chunks of all blocks, which wait for their section */
	VEC(uint32_t) list_ends;
	VEC(struct index_item) items; /* of the open block */
	struct buf shared_text;       /* for each of them, a line with the string or the pattern */
	struct crowd_tally crowds[LONGEST_IN_CROWD + 1];
	struct tokens tokens;
	struct interner names;
	VEC(struct word) words;
	VEC(struct word_run) closed;
	VEC(struct filter_entry) filter;
	struct buf block_starts;
	const uint64_t *pages;
	uint32_t block, string, strings; /* the next ones, and how many there are of the last */
	uint32_t letters;                /* in the open block's numbers */
	size_t text_bytes, done_bytes;
	size_t rationed; /* taken for this segment */
	struct recent recent[1 << RECENT_BITS];
};

struct indexer *indexer_new(void)
{
	return NEW(struct indexer);
}

static void release_tables(struct indexer *x)
{
	tokens_release(&x->tokens);
	intern_release(&x->names);
	vec_release(&x->words);
	vec_release(&x->closed);
	vec_release(&x->filter);
}

void indexer_free(struct indexer *x)
{
	release_tables(x);
	block_writer_release(&x->writer);
	buf_release(&x->lists);
	vec_release(&x->list_ends);
	vec_release(&x->items);
	buf_release(&x->shared_text);
	buf_release(&x->block_starts);
	free(x);
}

static void add_to_filter(struct indexer *x, struct slice token)
{
	vec_push(&x->filter, (struct filter_entry){ filter_hash(token), x->block });
}

static void add_number(struct indexer *x, struct slice token)
{
	/* Most are a few digits, which one load tells and turns into their key. */
	unsigned spare = 64 - 8 * (unsigned)MIN(token.len, sizeof(uint64_t));
	uint64_t key = __builtin_bswap64(bits_at(token.ptr, 0)) >> spare;
	bool is_plain = token.len <= sizeof(key) && !(key & 0xc0c0c0c0c0c0c0c0);
	struct crowd_tally *crowd = &x->crowds[is_plain ? token.len : crowd_of(token)];

	x->letters |= is_plain ? 0 : letters_of(token);
	if (crowd == x->crowds) {
		add_to_filter(x, token);
		return;
	}
	crowd->least = crowd->count ? MIN(crowd->least, key) : key;
	crowd->greatest = crowd->count ? MAX(crowd->greatest, key) : key;
	if (crowd->count < SMALLEST_CROWD)
		crowd->hashes[crowd->count++] = filter_hash(token);
}

/* Lists the crowds with the block, and puts the other tallies into the filter. */
static void end_crowds(struct indexer *x)
{
	uint32_t lengths = 0;

	for (uint32_t length = 1; length <= LONGEST_IN_CROWD; length++)
		lengths |= (uint32_t)(x->crowds[length].count == SMALLEST_CROWD) << length;
	put_uint(&x->block_starts, lengths);
	for (struct crowd_tally *crowd = x->crowds + 1; crowd <= x->crowds + LONGEST_IN_CROWD;
	     crowd++) {
		if (crowd->count == SMALLEST_CROWD) {
			put_uint(&x->block_starts, crowd->least);
			put_uint(&x->block_starts, crowd->greatest - crowd->least);
		} else {
			for (uint32_t i = 0; i < crowd->count; i++)
				vec_push(&x->filter,
					 (struct filter_entry){ crowd->hashes[i], x->block });
		}
		crowd->count = 0;
	}
}

/* A word goes into the filter once, so that a search can pass over segments that lack it. */
static uint32_t classify(struct indexer *x, struct slice token)
{
	if (!token_is_word(token)) {
		add_number(x, token);
		return NOT_A_WORD;
	}

	uint32_t word = intern(&x->names, token);

	if (word == x->words.len) {
		vec_push(&x->words, (struct word){ 0 });
		add_to_filter(x, token);
	}
	return word;
}

static inline uint32_t classify_short(struct indexer *x, struct slice token)
{
	static const char ones[2 * SHORT_TOKEN] = "\xff\xff\xff\xff\xff\xff\xff\xff"
						  "\xff\xff\xff\xff\xff\xff\xff\xff";
	uint64_t text[2];
	uint64_t mask[2];

	memcpy(text, token.ptr, sizeof(text));
	memcpy(mask, ones + SHORT_TOKEN - token.len, sizeof(mask));
	text[0] &= mask[0];
	text[1] &= mask[1];

	uint64_t mixed = (text[0] + text[1] * 31) * 0x9e3779b97f4a7c15;
	struct recent *r = &x->recent[mixed >> (64 - RECENT_BITS)];

	if (r->text[0] != text[0] || r->text[1] != text[1]) {
		*r = (struct recent){ { text[0], text[1] }, classify(x, token), x->block };
	} else if (r->block != x->block) {
		r->block = x->block;
		if (r->word == NOT_A_WORD)
			add_number(x, token);
	}
	return r->word;
}

/* Gives the i-th token's word, or else lists it as a number. */
static inline uint32_t classify_at(struct indexer *x, size_t i)
{
	struct slice token = tokens_at(&x->tokens, i);
	struct slice address = address_at(&x->tokens, i);

	if (address.len)
		classify_short(x, address);
	return token.len <= SHORT_TOKEN ? classify_short(x, token) : classify(x, token);
}

static inline void post(struct indexer *x, uint32_t id, struct range places)
{
	struct word *word = &x->words.at[id];
	struct range *open = &word->open[places.start >= x->strings];

	if (open->end < places.start) {
		if (open->end) {
			vec_push(&x->closed, (struct word_run){ id, *open });
			word->closed++;
		}
		open->start = places.start;
	}
	open->end = places.end;
}

/* Gives the pages that use the open block. */
static uint64_t index_items(struct indexer *x)
{
	const struct index_item *item = x->items.at;
	uint64_t pages = 0;
	size_t i = 0;

	tokenize(&x->tokens, buf_slice(&x->shared_text));
	vec_each(end, &x->tokens.line_ends) {
		for (; i < *end; i++) {
			uint32_t word = classify_at(x, i);

			if (word == NOT_A_WORD)
				continue;
			post(x, word, item->strings);
			x->words.at[word].pages |= item->pages;
		}
		pages |= item++->pages;
	}
	return pages;
}

/* A few lines at a time, so that their tokens stay in the cache. */
static void index_values(struct indexer *x)
{
	enum { AT_ONCE = 16 << 10 };
	struct range block = { x->strings + x->block, x->strings + x->block + 1 };

	for (struct slice rest = buf_slice(&x->writer.out.values), line; rest.len;) {
		const char *start = slice_take(&rest, MIN(rest.len - 1, AT_ONCE)).ptr;

		slice_next(&rest, '\n', &line);
		tokenize(&x->tokens, slice_between(start, rest.ptr));
		for (size_t i = 0; i < tokens_count(&x->tokens); i++) {
			uint32_t word = classify_at(x, i);

			if (word != NOT_A_WORD)
				post(x, word, block);
		}
	}
}

static void end_block(struct indexer *x, struct chunk_writer *out)
{
	put_uint(&x->block_starts, x->writer.strings);
	put_uint(&x->block_starts, index_items(x));
	index_values(x);
	put_uint(&x->block_starts, x->letters);
	end_crowds(x);
	chunk_add(out, SECTION_BLOCKS, buf_slice(&x->writer.out.forms), false);
	buf_add(&x->lists, buf_slice(&x->writer.out.lists));
	vec_push(&x->list_ends, (uint32_t)x->lists.len);
	block_writer_clear(&x->writer);
	x->items.len = x->shared_text.len = 0;
	x->letters = 0;
	x->block++;
}

static void add_item(struct indexer *x, struct strings strings, const uint32_t *members,
		     uint32_t count)
{
	struct slice text = intern_text(strings.texts, *members);
	struct index_item item = { { x->string, x->string + count } };

	for (; x->string < item.strings.end; x->string++)
		item.pages |= x->pages[x->string];
	vec_push(&x->items, item);
	x->done_bytes += (text.len + 1) * count;
	if (count > 1)
		text = block_add_members(&x->writer, strings, members, count);
	else
		block_add_single(&x->writer, text);
	buf_add(&x->shared_text, text);
	buf_addc(&x->shared_text, '\n');
}

/* What the tables will need by the time they are sorted and written. */
static size_t table_bytes(const struct indexer *x)
{
	return x->names.text.len + x->words.len * (sizeof(struct word) + 8 * sizeof(uint32_t)) +
	       x->closed.len * (sizeof(struct word_run) + sizeof(struct range)) +
	       x->filter.len * 2 * sizeof(struct filter_entry);
}

/* The index of text whose words hardly repeat is ten times its size. Few are built at once. */
static void ration_tables(struct indexer *x)
{
	enum { SMALL = 1 << 20, ORDINARY_RATIO = 4 };
	size_t bytes = table_bytes(x);

	if (x->rationed || bytes < SMALL || bytes < x->text_bytes / 2 ||
	    bytes < ORDINARY_RATIO * x->done_bytes)
		return;
	x->rationed = bytes / x->done_bytes * x->text_bytes;
	memory_budget_take(x->rationed);
}

static void add_strings(struct indexer *x, struct chunk_writer *out, struct strings strings)
{
	const struct patterns *p = strings.patterns;

	for (uint32_t place = 0, left = 0, count; place < p->order.len; place += count) {
		const uint32_t *members = &p->order.at[place];
		uint32_t pattern = p->cuts.at[*members].pattern;

		if (!left)
			left = pattern == NO_PATTERN ? 1 : p->sizes.at[pattern];
		count = block_share(strings, members, left);
		left -= count;
		if (block_is_full(&x->writer, count)) {
			end_block(x, out);
			ration_tables(x);
		}
		add_item(x, strings, members, count);
	}
	if (x->writer.strings)
		end_block(x, out);
}

static void write_lists(struct indexer *x, struct chunk_writer *out)
{
	chunks_add(out, SECTION_VARIABLES, buf_slice(&x->lists), x->list_ends.at, x->list_ends.len);
	block_writer_end(&x->writer, out);
	x->lists.len = x->list_ends.len = 0;
}

static int compare_words(const void *a, const void *b, void *names)
{
	return slice_compare(intern_text(names, *(const uint32_t *)a),
			     intern_text(names, *(const uint32_t *)b));
}

static void write_words(struct indexer *x, struct chunk_writer *out)
{
	struct table_writer table = { out, SECTION_WORDS };
	AUTO_FREE uint32_t *order = xrealloc(NULL, x->words.len, sizeof(*order));
	AUTO_FREE uint32_t *ends = xrealloc(NULL, x->words.len, sizeof(*ends));
	AUTO_FREE struct range *runs = xrealloc(NULL, x->closed.len, sizeof(*runs));
	AUTO_BUF postings = { 0 };

	/* Groups the closed runs by word. */
	for (uint32_t id = 0, total = 0; id < x->words.len; total += x->words.at[id++].closed) {
		order[id] = id;
		ends[id] = total;
	}
	vec_each(closed, &x->closed)
		runs[ends[closed->word]++] = closed->run;

	qsort_r(order, x->words.len, sizeof(*order), compare_words, &x->names);
	for (size_t i = 0; i < x->words.len; i++) {
		const struct word *word = &x->words.at[order[i]];
		uint32_t last_end = 0;

		postings.len = 0;
		put_uint(&postings, word->pages);
		for (int of_blocks = 0; of_blocks < 2; of_blocks++) {
			for (uint32_t r = ends[order[i]] - word->closed; r < ends[order[i]]; r++)
				if ((runs[r].start >= x->strings) == of_blocks)
					put_run(&postings, &last_end, runs[r]);
			if (word->open[of_blocks].end)
				put_run(&postings, &last_end, word->open[of_blocks]);
		}
		table_add(&table, intern_text(&x->names, order[i]), buf_slice(&postings));
	}
	table_finish(&table);
}

void indexer_write(struct indexer *x, struct chunk_writer *out, struct strings headers,
		   struct strings messages, const uint64_t *pages)
{
	x->pages = pages;
	intern_clear(&x->names);
	memset(x->recent, 0, sizeof(x->recent));
	x->words.len = x->closed.len = x->filter.len = x->block_starts.len = 0;
	x->block = x->string = 0;
	x->strings = intern_count(headers.texts) + intern_count(messages.texts);
	x->text_bytes = intern_bytes(headers.texts) + intern_bytes(messages.texts);
	x->done_bytes = x->rationed = 0;

	add_strings(x, out, headers);
	add_strings(x, out, messages);
	chunk_end_section(out, SECTION_BLOCKS);
	write_lists(x, out);
	chunk_add(out, SECTION_BLOCK_STARTS, buf_slice(&x->block_starts), false);
	chunk_end_section(out, SECTION_BLOCK_STARTS);
	write_words(x, out);
	filter_write(out, x->filter.at, x->filter.len);
	if (x->rationed) {
		release_tables(x);
		memory_budget_give_back(x->rationed);
	}
}
