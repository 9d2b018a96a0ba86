/* A word can stand in a line's header, its message and its host, and the line counts once. */
#include "query/word_counts.h"

#include <pthread.h>

#include "base/cancel.h"
#include "base/parallel_for.h"
#include "base/sorter.h"
#include "db/segment/string_words.h"

enum { RECENT_BYTES = 1 << 20, COUNT_BYTES = 8, STEPS_PER_CHECK = 4096 };

struct word_counter {
	struct scan scan;
	struct string_words words; /* whose names are those that have not gone to the sorter yet */
	VEC(struct word_tally {
		uint64_t lines, turn; /* the second says which line was the last */
	}) tallies;
	uint64_t turn;

	struct word_lists of_hosts;
	uint32_t *host_lists; /* for each host, its place among those plus 1, or 0 */
	struct buf used, number;
};

/* Each thread counts some spans, and adds its sums to the sorter. */
struct word_counters {
	const struct selection *selection;
	struct sorter *by_word;
	pthread_mutex_t lock; /* of that */
	struct word_counter at[PARALLEL_THREADS];
};

static void counter_release(struct word_counter *c)
{
	scan_release(&c->scan);
	string_words_release(&c->words);
	vec_release(&c->tallies);
	vec_release(&c->of_hosts.words);
	vec_release(&c->of_hosts.ends);
	free(c->host_lists);
	buf_release(&c->used);
	buf_release(&c->number);
}

static void counters_release(struct word_counters *all)
{
	for (int i = 0; i < PARALLEL_THREADS; i++)
		counter_release(&all->at[i]);
	pthread_mutex_destroy(&all->lock);
}

static int flush_tallies(struct word_counter *c, struct sorter *by_word, struct error *err)
{
	for (uint32_t id = 0; id < c->tallies.len; id++) {
		if (!c->tallies.at[id].lines)
			continue;
		c->number.len = 0;
		put_uint(&c->number, c->tallies.at[id].lines);
		TRY(sorter_add(by_word, intern_text(&c->words.names, id), buf_slice(&c->number),
			       err));
	}
	intern_clear(&c->words.names);
	c->tallies.len = c->of_hosts.words.len = c->of_hosts.ends.len = 0;
	free(TAKE(c->host_lists));
	return 0;
}

/* Where a line's words are. */
struct line_strings {
	uint32_t header, message;
	uint32_t host; /* 0 unless it stands in the text */
};

static inline int strings_of(struct scan *scan, uint32_t line, struct line_strings *out,
			     struct error *err)
{
	uint32_t flags;

	TRY(scan_value(scan, COLUMN_HEADER, line, &out->header, err));
	TRY(scan_value(scan, COLUMN_MESSAGE, line, &out->message, err));
	TRY(scan_value(scan, COLUMN_FLAGS, line, &flags, err));
	out->message += scan->segment->headers;
	out->host = 0;
	return flags & FLAG_HOST_IN_TEXT ? scan_value(scan, COLUMN_HOST, line, &out->host, err) : 0;
}

static int find_words(struct word_counter *c, struct scan *scan, const struct lineset *set,
		      struct error *err)
{
	const struct interner *hosts = &scan->snapshot->hosts->names;
	size_t strings = scan->segment->headers + scan->segment->messages;
	char *used = memset(buf_room(&c->used, strings), 0, strings);
	struct line_strings of;

	if (!c->host_lists)
		c->host_lists = xcalloc(intern_count(hosts), sizeof(*c->host_lists));
	lineset_each(line, set) {
		TRY(strings_of(scan, line, &of, err));
		used[of.header] = used[of.message] = 1;
		if (c->host_lists[of.host])
			continue;

		struct slice name = intern_text(hosts, of.host);

		string_words_add(&c->words, (struct slice){ name.ptr, name.len + 1 }, &c->of_hosts);
		c->host_lists[of.host] = (uint32_t)c->of_hosts.ends.len;
	}
	return scan_string_words(scan, used, &c->words, err);
}

static inline void tally(struct word_counter *c, const struct word_lists *lists, size_t index)
{
	struct range list = word_list_at(lists, index);
	uint64_t turn = c->turn;

	for (uint32_t i = list.start; i < list.end; i++) {
		struct word_tally *t = &c->tallies.at[lists->words.at[i]];

		*t = (struct word_tally){ t->lines + (t->turn != turn), turn };
	}
}

static int count_span(void *context, unsigned member, size_t span, struct error *err)
{
	struct word_counters *all = context;
	struct word_counter *c = &all->at[member];
	struct line_strings of;
	struct lineset set;

	TRY(selection_span(all->selection, span, &c->scan, &set, err));
	TRY(find_words(c, &c->scan, &set, err));
	while (c->tallies.len < intern_count(&c->words.names))
		vec_push(&c->tallies, (struct word_tally){ 0 });
	lineset_each(line, &set) {
		TRY(strings_of(&c->scan, line, &of, err));
		c->turn++;
		tally(c, &c->words.of_strings, of.header);
		tally(c, &c->words.of_strings, of.message);
		tally(c, &c->of_hosts, c->host_lists[of.host] - 1);
	}
	if (c->words.names.text.len <= RECENT_BYTES)
		return 0;
	TRY(cancel_lock(&all->lock, err));

	int status = flush_tallies(c, all->by_word, err);

	pthread_mutex_unlock(&all->lock);
	return status;
}

/* Adds each word with a number of lines, perhaps several times. */
static int count_words(const struct selection *selection, struct sorter *by_word, struct error *err)
{
	AUTO(counters_release)
	struct word_counters all = { selection, by_word, PTHREAD_MUTEX_INITIALIZER };

	for (int i = 0; i < PARALLEL_THREADS; i++)
		all.at[i].scan.snapshot = selection->snapshot;
	TRY(parallel_for(0, selection->spans.len, count_span, &all, err));
	for (int i = 0; i < PARALLEL_THREADS; i++)
		TRY(flush_tallies(&all.at[i], by_word, err));
	return 0;
}

int selection_words(const struct selection *selection,
		    int (*visit)(struct slice word, void *context, struct error *err),
		    void *context, struct error *err)
{
	AUTO(sorter_free_p) struct sorter *by_word = sorter_new(SORTER_MEMORY);
	AUTO_BUF last = { 0 };
	struct slice word;
	struct slice sum;
	int found;

	TRY(count_words(selection, by_word, err));
	while ((found = sorter_next(by_word, &word, &sum, err)) > 0) {
		if (!slice_eq(word, buf_slice(&last)))
			TRY(visit(word, context, err));
		buf_set(&last, word);
	}
	return found;
}

/* Adds up each word's sums. The sorter keeps words of equal count in their order. */
static int rank_words(struct sorter *by_word, struct sorter *by_count, struct error *err)
{
	AUTO_BUF last = { 0 };
	AUTO_BUF rank = { 0 };
	uint64_t lines = 0;

	for (uint64_t step = 0;; step++) {
		struct slice word;
		struct wire sum = { 0 };
		int found = sorter_next(by_word, &word, &sum.in, err);

		TRY(found);
		if (step % STEPS_PER_CHECK == 0)
			TRY(cancel_check(err));
		if (lines && (!found || !slice_eq(word, buf_slice(&last)))) {
			rank.len = 0;
			put_fixed(&rank, ~lines, COUNT_BYTES);
			TRY(sorter_add(by_count, buf_slice(&rank), buf_slice(&last), err));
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
	AUTO(sorter_free_p) struct sorter *by_word = sorter_new(SORTER_MEMORY);
	AUTO(sorter_free_p) struct sorter *by_count = sorter_new(SORTER_MEMORY);
	struct wire key = { 0 };
	struct slice word;
	int found;

	TRY(count_words(selection, by_word, err));
	TRY(rank_words(by_word, by_count, err));
	while ((found = sorter_next(by_count, &key.in, &word, err)) > 0)
		TRY(visit(word, ~get_fixed(&key, COUNT_BYTES), context, err));
	return found;
}
