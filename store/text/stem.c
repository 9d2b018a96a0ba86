#include "text/stem.h"

#include <libstemmer.h>
#include <pthread.h>

static pthread_key_t stemmers;

static void stemmer_free(void *stemmer)
{
	sb_stemmer_delete(stemmer);
}

static void make_key(void)
{
	if (pthread_key_create(&stemmers, stemmer_free))
		out_of_memory();
}

static struct sb_stemmer *own_stemmer(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_key);

	struct sb_stemmer *stemmer = pthread_getspecific(stemmers);

	if (!stemmer) {
		stemmer = sb_stemmer_new("english", "UTF_8");
		if (!stemmer || pthread_setspecific(stemmers, stemmer))
			out_of_memory();
	}
	return stemmer;
}

struct slice stem_of(struct slice token)
{
	/* Every rule takes off an ending of ASCII letters. */
	if (!token.len || !is_letter(token.ptr[token.len - 1]))
		return token;

	struct sb_stemmer *stemmer = own_stemmer();
	const sb_symbol *stem =
		sb_stemmer_stem(stemmer, (const sb_symbol *)token.ptr, (int)token.len);

	if (!stem)
		out_of_memory();
	return (struct slice){ (const char *)stem, (size_t)sb_stemmer_length(stemmer) };
}

/*
 * A stem is a start of its token, but for what the rules write in place of an ending: `ie` (dying),
 * `le` (possibility), `e` (hoping), `i` (happy), `y` (skies) and `l` (an `-bility` that then loses
 * its e). They never touch the first letter.
 */
struct slice stem_prefix(struct slice stem)
{
	static const char *const written[] = { "ie", "ble", "bl", "e", "i", "y" };

	for (size_t i = 0; i < COUNT_OF(written); i++) {
		struct slice ending = slice_of(written[i]);

		if (slice_ends(stem, ending))
			return slice_head(stem,
					  MAX(stem.len - ending.len + (*ending.ptr == 'b'), 1));
	}
	return stem;
}

/* Every rule leaves a vowel behind, except the one that turns `sses` into `ss`. */
bool stem_has_one_form(struct slice stem)
{
	for (const char *vowel = "aeiouy"; *vowel; vowel++)
		if (slice_has(stem, *vowel))
			return false;
	return !slice_ends(stem, S("ss"));
}
