#include "text/stem.h"

#include <libstemmer.h>

#include "base/per_thread.h"

static void *stemmer_new(void)
{
	return sb_stemmer_new("english", "UTF_8");
}

static void stemmer_free(void *stemmer)
{
	sb_stemmer_delete(stemmer);
}

static struct per_thread stemmers = { stemmer_new, stemmer_free };

static bool has_vowel(struct slice word)
{
	for (size_t i = 0; i < word.len; i++) {
		char c = word.ptr[i];

		if (c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' || c == 'y')
			return true;
	}
	return false;
}

struct slice stem_of(struct slice token)
{
	/* Every rule takes off an ending of ASCII letters, and needs a vowel in or before it. */
	if (!token.len || !is_letter(token.ptr[token.len - 1]) || !has_vowel(token))
		return token;

	struct sb_stemmer *stemmer = per_thread_get(&stemmers);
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
	return !has_vowel(stem) && !slice_ends(stem, S("ss"));
}
