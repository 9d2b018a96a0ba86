#include "language/language.h"

#include <inttypes.h>
#include <pthread.h>
#include <time.h>

#include "base/cancel.h"
#include "db/snapshot/cached.h"
#include "language/learn.h"
#include "language/normal.h"
#include "query/removal_mtime.h"

/* About what a vocabulary's trie and tables take for each byte of its text. */
enum { VOCABULARY_GROWTH = 16 };

/* A model that was trained at first use serves until this share of the lines is new. */
enum { STALE_SHARE = 16, QUICKLY_TRAINED_LINES = 16384 };

/* Lines are only ever added or marked dead, so these numbers tell whether they are the same. */
struct line_totals {
	uint64_t added, live, forgotten;
};

static struct line_totals totals_of(const struct snapshot *snapshot)
{
	struct line_totals totals = { snapshot->next_serial,
				      snapshot->lines - snapshot->dead->lines };

	vec_each(dead, &snapshot->dead->ranges)
		totals.forgotten += dead->forgotten ? dead->count : 0;
	return totals;
}

struct owned {
	struct language language;
	struct buf normal;
	struct line_totals trained_on;
};

static void owned_free(void *object)
{
	struct owned *o = object;

	vocabulary_unref_p(&o->language.vocabulary);
	buf_release(&o->normal);
	free(o);
}

static int load(const struct snapshot *snapshot, bool with_model, struct owned *o,
		struct error *err)
{
	AUTO_LEARNED learned = { 0 };

	TRY(learned_get(snapshot, with_model ? LEARNED_PARTS : LEARNED_NORMAL, &learned, err));
	o->normal = learned.parts[LEARNED_NORMAL];
	learned.parts[LEARNED_NORMAL] = (struct buf){ 0 };
	return vocabulary_parse(buf_slice(&learned.parts[LEARNED_VOCABULARY]), "vocab.txt",
				&o->language.vocabulary, err);
}

static int train(const struct snapshot *snapshot, bool with_model, struct owned *o,
		 struct error *err)
{
	AUTO_DROP struct selection *all = NULL;
	AUTO_DROP const struct language *plain = NULL;

	TRY(selection_run(NULL, snapshot, NULL, &all, err));
	mtime_note_erasures(snapshot, NULL); /* also for a job's files, as all lines had a say */
	if (!with_model)
		return learn_vocabulary(all, DEFAULT_PIECES, &o->language.vocabulary, err);
	TRY(language_get_vocabulary(snapshot, &plain, err));
	o->language.vocabulary = vocabulary_ref(plain->vocabulary);
	return normal_train(all, plain->vocabulary, &o->normal, err);
}

static int make(const struct snapshot *snapshot, bool learned, bool with_model,
		struct cached *place, const struct language **out, struct error *err)
{
	AUTO_DROP struct owned *o = NEW(struct owned);
	struct language *language = &o->language;

	shared_init(&language->shared, owned_free);
	TRY((learned ? load : train)(snapshot, with_model, o, err));

	struct slice text = vocabulary_text(language->vocabulary);

	o->trained_on = totals_of(snapshot);
	language->normal = buf_slice(&o->normal);
	language->digest = slice_hash(language->normal, slice_hash(text, 0));
	language->cost = sizeof(*o) + text.len * VOCABULARY_GROWTH + o->normal.cap;
	cached_put(place, language, language->cost);
	*out = &TAKE(o)->language;
	return 0;
}

static struct cached place_of(const struct snapshot *snapshot, const struct learned *learned,
			      bool with_model)
{
	if (learned)
		return cached_at(snapshot->store, CACHED_LANGUAGE,
				 "%d learned %" PRIx64 " %" PRId64, with_model, learned->digest,
				 learned->batch_time);
	if (with_model && snapshot->lines >= QUICKLY_TRAINED_LINES)
		return cached_at(snapshot->store, CACHED_LANGUAGE, "lasting %" PRIx64,
				 (uint64_t)snapshot->reread_time);
	return cached_at(snapshot->store, CACHED_LANGUAGE, "%d trained %" PRIx64 " %" PRIx64,
			 with_model, snapshot->next_serial,
			 snapshot->lines - snapshot->dead->lines);
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b);
}

/* What the cache has, unless it was trained on lines that are too unlike the snapshot's. */
static const struct language *find_cached(struct cached *place, const struct snapshot *snapshot,
					  bool is_learned)
{
	AUTO_DROP struct owned *o = cached_get(place);

	if (o && !is_learned) {
		struct line_totals then = o->trained_on;
		struct line_totals now = totals_of(snapshot);

		if (now.forgotten != then.forgotten ||
		    MAX(distance(now.added, then.added), distance(now.live, then.live)) >
			    then.live / STALE_SHARE)
			return NULL;
	}
	return o ? &TAKE(o)->language : NULL;
}

static int get(const struct snapshot *snapshot, bool with_model, const struct language **out,
	       struct error *err)
{
	/* One thread works at a time, which also bounds the memory that training takes. */
	static pthread_mutex_t turns[] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
	AUTO_LEARNED learned = { 0 };
	int found = learned_get(snapshot, 0, &learned, err);

	TRY(found);

	AUTO_CACHED place = place_of(snapshot, found ? &learned : NULL, with_model);

	*out = find_cached(&place, snapshot, found);
	if (*out)
		return 0;
	TRY(cancel_lock(&turns[with_model], err));
	*out = find_cached(&place, snapshot, found);

	int status = *out ? 0 : make(snapshot, found, with_model, &place, out, err);

	pthread_mutex_unlock(&turns[with_model]);
	return status;
}

int language_get(const struct snapshot *snapshot, const struct language **out, struct error *err)
{
	return get(snapshot, true, out, err);
}

int language_get_vocabulary(const struct snapshot *snapshot, const struct language **out,
			    struct error *err)
{
	return get(snapshot, false, out, err);
}
