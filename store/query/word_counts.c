/* A word can stand in a line's header, its message and its host, and the line counts once. */
#include "query/word_counts.h"

#include "base/cancel.h"
#include "base/sorter.h"
#include "db/segment/key_table.h"
#include "text/token.h"

enum { RECENT_BYTES = 1 << 20, COUNT_BYTES = 8, STEPS_PER_CHECK = 4096 };

/* The selected lines that use one string, as a list through `users`. */
struct string_use {
	uint32_t lines, last;
};

struct user {
	uint32_t before[2]; /* the one before it with the same header, and with the same message */
	uint32_t host;      /* 0 unless it stands in the text */
	uint32_t counted;   /* the last `turn` that met this line */
};

struct word_counter {
	struct sorter *by_word;
	struct interner recent; /* sums that have not gone to the sorter yet */
	VEC(uint64_t) recent_lines;

	struct interner host_words;
	VEC(uint32_t) words_of_hosts,
		host_starts; /* host i has those from start i to start i + 1 */
	uint64_t *host_lines;

	VEC(struct string_use) strings;
	VEC(struct user) users;
	uint32_t turn;
	struct table_cursor words;
	struct buf number;
};

static void counter_release(struct word_counter *c)
{
	sorter_free(c->by_word);
	intern_release(&c->recent);
	vec_release(&c->recent_lines);
	intern_release(&c->host_words);
	vec_release(&c->words_of_hosts);
	vec_release(&c->host_starts);
	free(c->host_lines);
	vec_release(&c->strings);
	vec_release(&c->users);
	table_cursor_release(&c->words);
	buf_release(&c->number);
}

static int flush_recent(struct word_counter *c, struct error *err)
{
	for (uint32_t id = 0; id < c->recent_lines.len; id++) {
		c->number.len = 0;
		put_uint(&c->number, c->recent_lines.at[id]);
		TRY(sorter_add(c->by_word, intern_text(&c->recent, id), buf_slice(&c->number),
			       err));
	}
	intern_clear(&c->recent);
	c->recent_lines.len = 0;
	return 0;
}

static int add_lines(struct word_counter *c, struct slice word, uint64_t lines, struct error *err)
{
	if (!lines)
		return 0;

	uint32_t id = intern(&c->recent, word);

	if (id == c->recent_lines.len)
		vec_push(&c->recent_lines, 0);
	c->recent_lines.at[id] += lines;
	return c->recent.text.len > RECENT_BYTES ? flush_recent(c, err) : 0;
}

static bool has_word_between(const struct word_counter *c, size_t start, size_t end, uint32_t word)
{
	for (size_t i = start; i < end; i++)
		if (c->words_of_hosts.at[i] == word)
			return true;
	return false;
}

static void split_hosts(struct word_counter *c, const struct interner *names)
{
	AUTO(tokens_release) struct tokens tokens = { 0 };

	c->host_lines = xcalloc(intern_count(names), sizeof(*c->host_lines));
	vec_push(&c->host_starts, 0);
	for (uint32_t host = 0; host < intern_count(names); host++) {
		tokenize(&tokens, intern_text(names, host));
		for (size_t i = 0; i < tokens_count(&tokens); i++) {
			if (!token_is_word(tokens_at(&tokens, i)))
				continue;

			uint32_t word = intern(&c->host_words, tokens_at(&tokens, i));

			if (!has_word_between(c, c->host_starts.at[host], c->words_of_hosts.len,
					      word))
				vec_push(&c->words_of_hosts, word);
		}
		vec_push(&c->host_starts, (uint32_t)c->words_of_hosts.len);
	}
}

static int count_hosts(struct word_counter *c, struct error *err)
{
	for (size_t host = 0; host + 1 < c->host_starts.len; host++)
		for (size_t i = c->host_starts.at[host]; i < c->host_starts.at[host + 1]; i++)
			TRY(add_lines(c, intern_text(&c->host_words, c->words_of_hosts.at[i]),
				      c->host_lines[host], err));
	return 0;
}

/* Returns the user before this one. */
static uint32_t use_string(struct word_counter *c, uint32_t string)
{
	struct string_use *use = &c->strings.at[string];
	uint32_t before = use->last;

	*use = (struct string_use){ use->lines + 1, (uint32_t)c->users.len };
	return before;
}

static int find_users(struct word_counter *c, struct scan *scan, const struct lineset *set,
		      struct error *err)
{
	size_t strings = scan->segment->headers + scan->segment->messages;

	vec_reserve(&c->strings, strings);
	memset(c->strings.at, 0, strings * sizeof(*c->strings.at));
	c->users.len = c->turn = 0;
	lineset_each(line, set) {
		struct user user = { 0 };
		uint32_t value;

		TRY(scan_value(scan, COLUMN_HEADER, line, &value, err));
		user.before[0] = use_string(c, value);
		TRY(scan_value(scan, COLUMN_MESSAGE, line, &value, err));
		user.before[1] = use_string(c, scan->segment->headers + value);
		TRY(scan_value(scan, COLUMN_FLAGS, line, &value, err));
		if (value & FLAG_HOST_IN_TEXT)
			TRY(scan_value(scan, COLUMN_HOST, line, &user.host, err));
		c->host_lines[user.host]++;
		vec_push(&c->users, user);
	}
	return 0;
}

/* The users of a string that this turn has not met, and that count_hosts() will not count. */
static uint32_t new_users(struct word_counter *c, uint32_t string, bool message, uint32_t host_word)
{
	struct string_use use = c->strings.at[string];
	uint32_t lines = 0;

	while (use.lines--) {
		struct user *user = &c->users.at[use.last];
		const uint32_t *start = &c->host_starts.at[user->host];

		lines += user->counted != c->turn &&
			 (host_word == INTERN_NONE ||
			  !has_word_between(c, start[0], start[1], host_word));
		user->counted = c->turn;
		use.last = user->before[message];
	}
	return lines;
}

static int count_word(struct word_counter *c, const struct scan *scan, struct error *err)
{
	const struct segment *segment = scan->segment;
	struct slice word = buf_slice(&c->words.key);
	struct wire postings = { c->words.value };
	uint32_t host_word = intern_find(&c->host_words, word);
	bool may_repeat = host_word != INTERN_NONE;
	uint64_t lines = 0;

	c->turn++;
	get_uint(&postings); /* its pages */
	for (struct range run = { 0 };
	     get_run(&postings, &run, segment->headers + segment->messages);) {
		may_repeat |= run.start < segment->headers; /* headers come first */
		for (uint32_t s = run.start; s < run.end; s++)
			lines += may_repeat ? new_users(c, s, s >= segment->headers, host_word)
					    : c->strings.at[s].lines;
	}
	if (postings.bad)
		return segment_damaged(scan->snapshot->store, segment, err);
	return add_lines(c, word, lines, err);
}

static int count_words(struct word_counter *c, const struct selection *selection, struct error *err)
{
	AUTO_SCAN scan = { selection->snapshot };
	struct lineset set;

	split_hosts(c, &selection->snapshot->hosts->names);
	for (size_t span = 0; span < selection->spans.len; span++) {
		TRY(selection_span(selection, span, &scan, &set, err));
		TRY(find_users(c, &scan, &set, err));

		int found = table_seek(&c->words, scan.snapshot->store, scan.segment, SECTION_WORDS,
				       S(""), err);

		for (uint64_t step = 0; found > 0; found = table_next(&c->words, err)) {
			if (step++ % STEPS_PER_CHECK == 0)
				TRY(cancel_check(err));
			TRY(count_word(c, &scan, err));
		}
		TRY(found);
	}
	TRY(count_hosts(c, err));
	return flush_recent(c, err);
}

/* Adds up each word's sums. The sorter keeps words of equal count in their order. */
static int rank_words(struct word_counter *c, struct sorter *by_count, struct error *err)
{
	AUTO_BUF last = { 0 };
	uint64_t lines = 0;

	for (uint64_t step = 0;; step++) {
		struct slice word;
		struct wire sum = { 0 };
		int found = sorter_next(c->by_word, &word, &sum.in, err);

		TRY(found);
		if (step % STEPS_PER_CHECK == 0)
			TRY(cancel_check(err));
		if (lines && (!found || !slice_eq(word, buf_slice(&last)))) {
			c->number.len = 0;
			put_fixed(&c->number, ~lines, COUNT_BYTES);
			TRY(sorter_add(by_count, buf_slice(&c->number), buf_slice(&last), err));
			lines = 0;
		}
		if (!found)
			return 0;
		buf_set(&last, word);
		lines += get_uint(&sum);
	}
}

int selection_word_counts(const struct selection *selection,
			  int (*visit)(struct slice word, uint64_t lines, void *context,
				       struct error *err),
			  void *context, struct error *err)
{
	AUTO(counter_release) struct word_counter c = { .by_word = sorter_new(SORTER_MEMORY) };
	AUTO(sorter_free_p) struct sorter *by_count = sorter_new(SORTER_MEMORY);
	struct wire key = { 0 };
	struct slice word;
	int found;

	TRY(count_words(&c, selection, err));
	TRY(rank_words(&c, by_count, err));
	while ((found = sorter_next(by_count, &key.in, &word, err)) > 0)
		TRY(visit(word, ~get_fixed(&key, COUNT_BYTES), context, err));
	return found;
}
