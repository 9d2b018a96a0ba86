#include "formats/name_pattern.h"

#include "base/alloc.h"

enum { MOST_OPEN_FIELDS = 4 }; /* more could take for ever to match */

static const char *const built_in[] = {
	"slurm-%j.out",    "slurm-%j.err",  "slurm-%A_%a.out",
	"slurm-%A_%a.err", "%x.o%j",        "%x.e%j",
	"slurmd-%N.log",   "slurmd.%N.log", NULL,
};

static bool is_host_char(char c)
{
	return is_word(c) || c == '-' || c == '.';
}

static bool is_name_char(char c)
{
	return c != '/';
}

static const struct pattern_field {
	bool (*accepts)(char c);
	ptrdiff_t offset; /* in struct name_parts, or -1 */
	char letter;
} fields[] = {
	{ is_digit, offsetof(struct name_parts, job), 'j' },
	{ is_digit, offsetof(struct name_parts, array), 'A' },
	{ is_digit, offsetof(struct name_parts, task), 'a' },
	{ is_word, offsetof(struct name_parts, step), 's' },
	{ is_host_char, offsetof(struct name_parts, host), 'N' },
	{ is_name_char, -1, 'x' },
	{ is_name_char, -1, 'u' },
	{ is_digit, -1, 'n' },
	{ is_digit, -1, 't' },
};

/* Steps over what follows a %. sbatch allows a width, as in %4j. */
static const struct pattern_field *take_field(const char **pattern)
{
	*pattern += strspn(*pattern, "0123456789");
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		if (fields[i].letter == **pattern) {
			(*pattern)++;
			return &fields[i];
		}
	}
	return NULL;
}

const char *name_pattern_check(const char *pattern)
{
	int open_fields = 0;
	bool useful = false;

	while ((pattern = strchr(pattern, '%'))) {
		if (*++pattern == '%') {
			pattern++;
			continue;
		}

		const struct pattern_field *field = take_field(&pattern);

		if (!field)
			return "after % it takes one of j A a s N x u n t %";
		open_fields += field->accepts != is_digit || *pattern == '%';
		useful |= field->offset >= 0;
	}
	if (open_fields > MOST_OPEN_FIELDS)
		return "it has too many fields of free text";
	return useful ? NULL : "it needs %j, %A and %a, or %N";
}

static bool match(const char *pattern, struct slice name, struct name_parts *parts)
{
	for (; *pattern && (*pattern != '%' || pattern[1] == '%'); pattern += 1 + (*pattern == '%'))
		if (!slice_skip(&name, (struct slice){ pattern, 1 }))
			return false;
	if (!*pattern++)
		return !name.len;

	const struct pattern_field *field = take_field(&pattern);
	size_t longest = 0;

	while (field && longest < name.len && field->accepts(name.ptr[longest]))
		longest++;
	for (size_t n = longest; n; n--) {
		if (!match(pattern, slice_from(name, n), parts))
			continue;
		if (field->offset >= 0)
			*(struct slice *)((char *)parts + field->offset) = slice_head(name, n);
		return true;
	}
	return false;
}

/* The end of the path that has as many slashes as the pattern. */
static struct slice last_names(struct slice path, const char *pattern)
{
	size_t start = path.len;
	size_t slashes = 0;

	for (; *pattern; pattern++)
		slashes += *pattern == '/';
	for (; start && (path.ptr[start - 1] != '/' || slashes); start--)
		slashes -= path.ptr[start - 1] == '/';
	return slice_from(path, start);
}

static bool match_any(const char *const *patterns, struct slice path, struct name_parts *parts)
{
	for (; patterns && *patterns; patterns++)
		if (match(*patterns, last_names(path, *patterns), parts))
			return true;
	return false;
}

bool name_pattern_match(const char *const *patterns, struct slice path, struct name_parts *parts)
{
	*parts = (struct name_parts){ 0 };
	if (match_any(patterns, path, parts))
		return true;
	parts->built_in = match_any(built_in, path, parts);
	return parts->built_in;
}
