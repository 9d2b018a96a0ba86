#include "db/build/string_index.h"

#include "base/memory_budget.h"
#include "db/codec/runs.h"
#include "db/segment/block.h"
#include "db/segment/key_table.h"
#include "db/segment/token_filter.h"
#include "text/token.h"

enum { MOST_MEMBERS = 512, MOST_MEMBER_BYTES = 64 << 10, RECENT_BITS = 12, SHORT_TOKEN = 16 };
#define NOT_A_WORD UINT32_MAX

/* A short token that was seen lately. Most are, and then cost no hash and no lookup. */
struct recent {
	uint64_t text[2];
	uint32_t word;
	uint32_t block; /* in which it last went into the filter */
};

/* Strings that hold a word. */
struct word_run {
	uint32_t word;
	struct range run;
};

struct word {
	struct range open; /* its latest run */
	uint32_t closed;   /* how many came before */
	uint64_t pages;
};

/* A single string, or members of a family that are stored together. */
struct index_item {
	struct range strings;
	uint64_t pages;
};

struct indexer {
	struct block_writer writer;
	struct buf digits; /* the chunks of all blocks, which wait for their section */
	VEC(uint32_t) digit_ends;
	VEC(struct index_item) items; /* of the open block */
	struct buf shared_text; /* for each of them, a line with the tokens that all its strings
				   have */
	struct tokens tokens;
	struct interner names;
	VEC(struct word) words;
	VEC(struct word_run) closed;
	VEC(struct filter_entry) filter;
	struct buf block_starts;
	const uint64_t *pages;
	uint32_t block, string;
	uint32_t letters; /* in the open block's numbers */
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
	buf_release(&x->digits);
	vec_release(&x->digit_ends);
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
	add_to_filter(x, token);
	x->letters |= letters_of(token);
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

static inline uint32_t classify_any(struct indexer *x, struct slice token)
{
	return token.len <= SHORT_TOKEN ? classify_short(x, token) : classify(x, token);
}

static inline void post(struct indexer *x, uint32_t id, const struct index_item *item)
{
	struct word *word = &x->words.at[id];

	if (word->open.end < item->strings.start) {
		if (word->open.end) {
			vec_push(&x->closed, (struct word_run){ id, word->open });
			word->closed++;
		}
		word->open.start = item->strings.start;
	}
	word->open.end = item->strings.end;
	word->pages |= item->pages;
}

static void end_block(struct indexer *x, struct chunk_writer *out)
{
	const struct index_item *item = x->items.at;
	uint64_t pages = 0;
	size_t i = 0;

	tokenize(&x->tokens, buf_slice(&x->shared_text));
	vec_each(end, &x->tokens.line_ends) {
		for (; i < *end; i++) {
			uint32_t word = classify_any(x, tokens_at(&x->tokens, i));

			if (word != NOT_A_WORD)
				post(x, word, item);
		}
		pages |= item++->pages;
	}
	put_uint(&x->block_starts, x->writer.strings);
	put_uint(&x->block_starts, pages);
	put_uint(&x->block_starts, x->letters);
	chunk_add(out, SECTION_BLOCKS, buf_slice(&x->writer.text), false);
	block_finish(&x->writer, &x->digits);
	vec_push(&x->digit_ends, (uint32_t)x->digits.len);
	x->items.len = x->shared_text.len = 0;
	x->letters = 0;
	x->block++;
}

/* Puts what each member has at these places into the filter. */
static void add_numbers(struct indexer *x, const struct interner *texts, const uint32_t *members,
			uint32_t count, struct range places, bool has_capitals)
{
	char folded[LONGEST_STENCIL + SHORT_TOKEN];

	for (uint32_t m = 0; m < count; m++) {
		struct slice token = { intern_text(texts, members[m]).ptr + places.start,
				       places.end - places.start };

		for (size_t i = 0; has_capitals && i < token.len; i++)
			folded[i] = to_lower(token.ptr[i]);
		token.ptr = has_capitals ? folded : token.ptr;
		classify_any(x, token);
	}
}

static void add_family(struct indexer *x, const struct interner *texts, const uint32_t *members,
		       uint32_t count, struct slice stencil)
{
	stencil = block_add_family(&x->writer, texts, members, count, stencil);

	char *shared = buf_room(&x->shared_text, stencil.len);

	buf_add(&x->shared_text, stencil);
	for (uint32_t start = 0, end = 0; start < stencil.len; start = ++end) {
		bool varies = false;
		bool has_capitals = false;

		for (unsigned char c;
		     end < stencil.len &&
		     ((c = (unsigned char)shared[end]) >= SOME_DIGIT || is_word((char)c));
		     end++) {
			varies |= c >= SOME_DIGIT;
			has_capitals |= c == SOME_UPPER_DIGIT || (c >= 'A' && c <= 'Z');
		}
		if (!varies)
			continue;
		add_numbers(x, texts, members, count, (struct range){ start, end }, has_capitals);
		memset(shared + start, ' ', end - start);
	}
}

static void add_item(struct indexer *x, struct strings strings, const uint32_t *members,
		     uint32_t count)
{
	const struct families *f = strings.families;
	struct slice text = intern_text(strings.texts, *members);
	struct index_item item = { { x->string, x->string + count } };

	for (; x->string < item.strings.end; x->string++)
		item.pages |= x->pages[x->string];
	vec_push(&x->items, item);
	if (count > 1) {
		add_family(x, strings.texts, members, count,
			   intern_text(&f->stencils, f->stencil_of.at[*members]));
	} else {
		block_add_single(&x->writer, text);
		buf_add(&x->shared_text, text);
	}
	buf_addc(&x->shared_text, '\n');
	x->done_bytes += (text.len + 1) * count;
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

/* A large family is stored in parts, which have more in common and are quicker to search. */
static void add_strings(struct indexer *x, struct chunk_writer *out, struct strings strings)
{
	const struct families *f = strings.families;

	for (uint32_t place = 0, left = 0, count; place < f->order.len; place += count) {
		size_t len = intern_text(strings.texts, f->order.at[place]).len + 1;

		left = left ? left : family_size_at(f, place);
		count = left > 1 ? (uint32_t)MIN(MIN(left, MOST_MEMBERS), MOST_MEMBER_BYTES / len)
				 : 1;
		left -= count;
		add_item(x, strings, &f->order.at[place], count);
		if (block_is_full(&x->writer) || place + count == f->order.len) {
			end_block(x, out);
			ration_tables(x);
		}
	}
}

static void write_digits(struct indexer *x, struct chunk_writer *out)
{
	uint32_t start = 0;

	vec_each(end, &x->digit_ends) {
		chunk_add(out, SECTION_DIGITS, (struct slice){ x->digits.at + start, *end - start },
			  true);
		start = *end;
	}
	chunk_end_section(out, SECTION_DIGITS);
	x->digits.len = x->digit_ends.len = 0;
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
		for (uint32_t r = ends[order[i]] - word->closed; r < ends[order[i]]; r++)
			put_run(&postings, &last_end, runs[r]);
		put_run(&postings, &last_end, word->open);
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
	x->text_bytes = headers.texts->text.len + messages.texts->text.len;
	x->done_bytes = x->rationed = 0;

	add_strings(x, out, headers);
	add_strings(x, out, messages);
	chunk_end_section(out, SECTION_BLOCKS);
	write_digits(x, out);
	chunk_add(out, SECTION_BLOCK_STARTS, buf_slice(&x->block_starts), false);
	chunk_end_section(out, SECTION_BLOCK_STARTS);
	write_words(x, out);
	filter_write(out, x->filter.at, x->filter.len);
	if (x->rationed) {
		release_tables(x);
		memory_budget_give_back(x->rationed);
	}
}
