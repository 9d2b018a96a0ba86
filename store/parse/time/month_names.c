#include "parse/time/month_names.h"

#include "base/alloc.h"

enum { LONGEST = sizeof("févr.") - 1, SPELLINGS = 6 };

/* Danish, Dutch, French, German, Italian, Norwegian, Portuguese, Spanish and Swedish. */
static const char names[][SPELLINGS][LONGEST] = {
	{ "jan", "jän", "janv", "ene", "gen" },
	{ "feb", "févr", "fev" },
	{ "mar", "mär", "mars", "mrt" },
	{ "apr", "april", "avr", "avril", "abr" },
	{ "mai", "maj", "mei", "mag", "may" },
	{ "jun", "juni", "juin", "giu" },
	{ "jul", "juli", "juil", "lug" },
	{ "aug", "août", "ago" },
	{ "sep", "sept", "set" },
	{ "okt", "oct", "ott", "out" },
	{ "nov" },
	{ "dec", "dez", "déc", "des", "dic" },
};

int month_take_foreign(struct slice *in)
{
	struct slice rest = slice_head(*in, LONGEST + sizeof("  1"));
	struct slice word;

	if (!slice_cut(&rest, ' ', &word))
		return 0;
	slice_skip(&rest, S(" "));
	if (!rest.len || !is_digit(*rest.ptr))
		return 0;

	size_t length = word.len;
	char initial = to_lower(*in->ptr);

	slice_chop(&word, S("."));
	for (size_t i = 0; i < COUNT_OF(names); i++)
		for (size_t j = 0; j < SPELLINGS && *names[i][j]; j++)
			if (*names[i][j] == initial &&
			    slice_eq_nocase(word, slice_of(names[i][j]))) {
				*in = slice_from(*in, length);
				return (int)i + 1;
			}
	return 0;
}

bool month_is_also_word(struct slice name)
{
	for (struct slice word, list = S("gen set out ago mag"); slice_next(&list, ' ', &word);)
		if (slice_eq_nocase(name, word))
			return true;
	return false;
}
