#include "ingest/walk/temp_names.h"

#include <ctype.h>
#include <time.h>
#include <unistd.h>

#include "ingest/walk/listing.h"

enum { ABANDONED_S = 60, RANDOM_LETTERS = 6 };

static bool exists_beside(struct slice path, struct slice name)
{
	AUTO_FREE char *other = xprintf("%.*s%.*s", FMT(directory_part(path)), FMT(name));

	return name.len && !access(other, F_OK);
}

/* Takes off what mkstemp() may have put at the end. Words and numbers have no capitals. */
static bool chop_random(struct slice *name, bool *has_capital)
{
	if (name->len < RANDOM_LETTERS)
		return false;
	name->len -= RANDOM_LETTERS;
	for (size_t i = 0; i < RANDOM_LETTERS; i++) {
		unsigned char c = (unsigned char)name->ptr[name->len + i];

		if (!isalnum(c))
			return false;
		*has_capital |= i && isupper(c);
	}
	return true;
}

/* .NAME.XXXXXX from rsync, and sedXXXXXX. */
static bool has_random_name(struct slice path)
{
	struct slice name = base_name(path);
	bool has_capital = false;

	if (!chop_random(&name, &has_capital))
		return false;
	if (slice_eq(name, S("sed")))
		return has_capital;
	return slice_skip(&name, S(".")) && slice_chop(&name, S(".")) &&
	       (has_capital || exists_beside(path, name));
}

/* NAME.tmp or .NAME.tmp, and the like, beside NAME. */
static bool is_stand_in(struct slice path)
{
	static const char *const suffixes[] = {
		"~", ".tmp", ".temp", ".new", ".part", ".partial", ".filepart", ".swp",
	};
	struct slice name = base_name(path);

	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (slice_chop(&name, slice_of(suffixes[i])))
			return exists_beside(path, name) ||
			       (slice_skip(&name, S(".")) && exists_beside(path, name));
	return false;
}

bool is_temp_name(const char *path, const struct stat *st)
{
	return st->st_ctime > time(NULL) - ABANDONED_S &&
	       (has_random_name(slice_of(path)) || is_stand_in(slice_of(path)));
}
