#include "formats/name_pattern.h"

#include "base/alloc.h"

enum { MOST_OPEN_FIELDS = 4 }; /* more would leave it to chance which text is whose */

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

static const struct pattern_field label_field = { is_name_char, -1 };

/* Steps over what follows a %. sbatch allows a width, as in %4j. */
static const struct pattern_field *take_field(const char **pattern, struct slice *label)
{
	const char *close = **pattern == '{' ? strchr(*pattern, '}') : NULL;

	if (close) {
		*label = slice_between(*pattern + 1, close);
		*pattern = close + 1;
		return &label_field;
	}
	*pattern += strspn(*pattern, "0123456789");
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		if (fields[i].letter == **pattern) {
			(*pattern)++;
			return &fields[i];
		}
	}
	return NULL;
}

const char *label_name_check(struct slice name)
{
	if (slice_eq(name, S("host")) || slice_eq(name, S("job")))
		return "host and job are no labels; use --host and --job, or %N and %j in a "
		       "pattern";
	for (size_t i = 0; i < name.len; i++)
		if (!is_host_char(name.ptr[i]) || !is_word(*name.ptr))
			return "a label's name is made of letters, digits, _, - and .";
	return name.len ? NULL : "a label needs a name";
}

const char *name_pattern_check(const char *pattern)
{
	int open_fields = 0;
	int labels = 0;
	bool useful = false;

	while ((pattern = strchr(pattern, '%'))) {
		if (*++pattern == '%') {
			pattern++;
			continue;
		}

		struct slice label = { 0 };
		const struct pattern_field *field = take_field(&pattern, &label);

		if (!field)
			return "after % it takes one of j A a s N x u n t % {NAME}";
		if (field == &label_field && label_name_check(label))
			return label_name_check(label);
		if (field == &label_field)
			labels++;
		else
			open_fields += field->accepts != is_digit || *pattern == '%';
		useful |= field->offset >= 0;
	}
	if (open_fields > MOST_OPEN_FIELDS || labels > MOST_NAME_LABELS)
		return "it has too many fields of free text";
	return useful || labels ? NULL : "it needs %j, %A and %a, %N or %{NAME}";
}

struct name_matching {
	struct name_parts *parts;
	size_t width;
	/* By what is left of the pattern and of the name, so that none is tried twice. */
	bool *tried;
};

/* Fields are kept from the last to the first. */
static void keep_field(struct name_parts *parts, const struct pattern_field *field,
		       struct name_label found)
{
	if (field->offset >= 0)
		*(struct slice *)((char *)parts + field->offset) = found.text;
	if (field != &label_field || parts->label_count == MOST_NAME_LABELS)
		return;
	memmove(parts->labels + 1, parts->labels, parts->label_count++ * sizeof(found));
	parts->labels[0] = found;
}

static bool match(struct name_matching *m, const char *pattern, struct slice name)
{
	for (; *pattern && (*pattern != '%' || pattern[1] == '%'); pattern += 1 + (*pattern == '%'))
		if (!slice_skip(&name, (struct slice){ pattern, 1 }))
			return false;
	if (!*pattern++)
		return !name.len;

	bool *tried = &m->tried[strlen(pattern) * m->width + name.len];
	struct slice label = { 0 };
	const struct pattern_field *field = take_field(&pattern, &label);
	size_t longest = 0;

	while (!*tried && field && longest < name.len && field->accepts(name.ptr[longest]))
		longest++;
	*tried = true;
	for (size_t n = longest; n; n--) {
		if (match(m, pattern, slice_from(name, n))) {
			keep_field(m->parts, field,
				   (struct name_label){ label, slice_head(name, n) });
			return true;
		}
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
	for (; patterns && *patterns; patterns++) {
		struct slice name = last_names(path, *patterns);
		AUTO_FREE bool *tried = xcalloc(strlen(*patterns) + 1, name.len + 1);

		if (match(&(struct name_matching){ parts, name.len + 1, tried }, *patterns, name))
			return true;
	}
	return false;
}

bool name_pattern_fits(const char *pattern, struct slice path)
{
	return match_any((const char *[]){ pattern, NULL }, path, &(struct name_parts){ 0 });
}

bool name_pattern_match(const char *const *patterns, struct slice path, struct name_parts *parts)
{
	*parts = (struct name_parts){ 0 };
	if (match_any(patterns, path, parts))
		return true;
	parts->built_in = match_any(built_in, path, parts);
	return parts->built_in;
}
