#include "manuals/pages.h"

#include "base/cancel.h"
#include "text/stem.h"
#include "text/token.h"

void page_search_release(struct page_search *s)
{
	intern_release(&s->stems);
	sorter_free_p(&s->postings);
}

/* Gives 1 if the index has the key. */
static int add_key(struct page_search *s, struct slice stem, struct error *err)
{
	AUTO_BUF list = { 0 };
	AUTO_BUF pair = { 0 };
	struct posting posting;
	struct slice item;

	if (intern_find(&s->stems, stem) != INTERN_NONE)
		return 1;

	int found = manual_get(s->manual, MANUAL_STEMS, stem, &list, err);

	if (found <= 0)
		return found;
	if (!s->postings)
		s->postings = sorter_new(SORTER_MEMORY);

	uint32_t number = intern(&s->stems, stem);

	for (struct slice rest = buf_slice(&list);
	     slice_next(&rest, ',', &item) && posting_parse(item, &posting); pair.len = 0) {
		put_fixed(&pair, posting.page, 8);
		put_uint(&pair, number);
		put_int(&pair, posting.score);
		TRY(sorter_add(s->postings, slice_head(buf_slice(&pair), 8),
			       slice_from(buf_slice(&pair), 8), err));
	}
	return 1;
}

/*
 * Indexers stem a compound as if it were one word. The word as it stands is tried too, since it may
 * be a stem already, which a second stemming can change. Gives 1 if the index has either.
 */
static int add_whole(struct page_search *s, struct slice word, struct error *err)
{
	struct slice stem = stem_of(word);
	bool unstemmed = s->manual->unstemmed;
	int found = add_key(s, unstemmed ? word : stem, err);

	return found || slice_eq(stem, word) ? found : add_key(s, unstemmed ? stem : word, err);
}

/* Gives how many of them the index lacks. */
static int add_tokens(struct page_search *s, struct slice text, struct error *err)
{
	AUTO(tokens_release) struct tokens tokens = { 0 };
	int missing = 0;

	tokenize(&tokens, text);
	for (size_t i = 0; i < tokens_count(&tokens); i++) {
		int found = add_whole(s, tokens_at(&tokens, i), err);

		TRY(found);
		missing += !found;
	}
	return missing;
}

int page_search_word(struct page_search *s, struct slice word, struct error *err)
{
	int found = add_whole(s, word, err);

	return found ? found : add_tokens(s, word, err);
}

/* NVIDIA's manuals often name a counter with only one of its roll-ups. */
static int add_roll_ups(struct page_search *s, struct slice name, struct error *err)
{
	static const char *const roll_ups[] = { ".sum", ".avg", ".min", ".max" };
	AUTO_BUF sibling = { 0 };
	struct slice counter;

	slice_cut(&name, '.', &counter);
	for (size_t i = 0; i < COUNT_OF(roll_ups); i++) {
		buf_set(&sibling, counter);
		buf_adds(&sibling, roll_ups[i]);
		TRY(add_key(s, buf_slice(&sibling), err));
	}
	return 0;
}

int page_search_metric(struct page_search *s, struct slice name, struct error *err)
{
	AUTO_BUF folded = { 0 };
	int found = 0;

	text_fold(&folded, name);
	for (size_t len = folded.len; len && !found; len--)
		if (len == folded.len || folded.at[len] == '.' || folded.at[len] == ':')
			found = add_whole(s, (struct slice){ folded.at, len }, err);
	return found ? found : add_roll_ups(s, buf_slice(&folded), err);
}

int page_search_all(struct page_search *s, struct slice text, struct error *err)
{
	int missing = add_tokens(s, text, err);

	TRY(missing);
	s->required = intern_count(&s->stems) + (uint32_t)missing;
	return 0;
}

static int advance(struct page_search *s, struct error *err)
{
	int found = s->postings ? sorter_next(s->postings, &s->key, &s->value, err) : 0;

	s->reading = true;
	s->ended = found <= 0;
	return found;
}

static uint64_t next_page(const struct page_search *s)
{
	return get_fixed(&(struct wire){ s->key }, 8);
}

int page_search_next(struct page_search *s, struct page_match *out, struct error *err)
{
	if (!s->reading)
		TRY(advance(s, err));
	while (!s->ended) {
		TRY(cancel_check(err));
		*out = (struct page_match){ next_page(s) };
		for (uint64_t last = UINT64_MAX; !s->ended && next_page(s) == out->page;) {
			struct wire value = { s->value };
			uint64_t stem = get_uint(&value);

			out->matched += stem != last; /* an entry may name a page twice */
			out->score += (double)get_int(&value);
			last = stem;
			TRY(advance(s, err));
		}
		if (out->matched >= s->required)
			return 1;
	}
	return 0;
}
