/* Options are stored as pairs of a flag's name and its value, each ended by NUL. */
#include "ingest/options.h"

#include <stddef.h>

#include "base/zone.h"

static const struct text_option {
	const char *name;
	size_t offset;
} text_options[] = {
	{ "tz", offsetof(struct read_options, zone) },
	{ "format", offsetof(struct read_options, format) },
	{ "line-regex", offsetof(struct read_options, line_regex) },
	{ "host", offsetof(struct read_options, host) },
	{ "job", offsetof(struct read_options, job) },
	{ "cluster", offsetof(struct read_options, cluster) },
	{ "columns", offsetof(struct read_options, columns) },
	{ "label", offsetof(struct read_options, labels) },
};

static const char **place_of(const struct read_options *options, size_t row)
{
	return (const char **)((const char *)options + text_options[row].offset);
}

struct decoded_options {
	struct read_options options;
	const char *patterns[2];
	char text[];
};

struct read_options *options_decode(struct slice stored)
{
	struct decoded_options *d = xcalloc(1, sizeof(*d) + stored.len + 1);
	struct slice rest = { d->text, stored.len };

	if (stored.len)
		memcpy(d->text, stored.ptr, stored.len);
	d->options.patterns = d->patterns;
	for (struct slice name, value;
	     slice_next(&rest, '\0', &name) && slice_next(&rest, '\0', &value);) {
		uint64_t year;

		for (size_t row = 0; row < COUNT_OF(text_options); row++)
			if (slice_eq(name, slice_of(text_options[row].name)))
				*place_of(&d->options, row) = value.ptr;
		if (slice_eq(name, S("pattern")))
			d->patterns[0] = value.ptr;
		if (slice_eq(name, S("year")) && slice_to_u64(value, &year))
			d->options.year = (int)year;
		d->options.is_trusted |= slice_eq(name, S("trust"));
	}
	return &d->options;
}

/* The first of the user's patterns that the path matches, or NULL. */
static const char *pattern_for(const char *const *patterns, const char *path)
{
	for (; patterns && *patterns; patterns++)
		if (name_pattern_fits(*patterns, slice_of(path)))
			return *patterns;
	return NULL;
}

static void put_option(struct buf *out, const char *name, const char *value)
{
	if (!value)
		return;
	buf_add(out, (struct slice){ name, strlen(name) + 1 });
	buf_add(out, (struct slice){ value, strlen(value) + 1 });
}

void options_update(struct buf *out, struct slice stored, const struct read_options *given,
		    const char *path)
{
	AUTO_FREE struct read_options *options = options_decode(stored);
	const char *pattern = pattern_for(given->patterns, path);
	int year = given->year ? given->year : options->year;
	AUTO_FREE char *year_text = year ? xprintf("%d", year) : NULL;

	if (given->format || given->line_regex) /* which exclude each other */
		options->format = options->line_regex = NULL;
	if (!options->zone)
		options->zone = zone_name(zone_of_process());
	out->len = 0;
	for (size_t row = 0; row < COUNT_OF(text_options); row++)
		put_option(out, text_options[row].name,
			   *place_of(*place_of(given, row) ? given : options, row));
	put_option(out, "pattern", pattern ? pattern : options->patterns[0]);
	put_option(out, "year", year_text);
	put_option(out, "trust", given->is_trusted || options->is_trusted ? "yes" : NULL);
}

void options_remove(struct buf *stored, const char *unwanted)
{
	AUTO_BUF all = *stored;
	struct slice rest = buf_slice(&all);

	*stored = (struct buf){ 0 };
	for (struct slice name, value;
	     slice_next(&rest, '\0', &name) && slice_next(&rest, '\0', &value);)
		if (!slice_eq(name, slice_of(unwanted)))
			put_option(stored, name.ptr, value.ptr);
}

struct read_options options_changed(const struct read_options *now, const struct read_options *had)
{
	struct read_options changed = { .year = now->year == had->year ? 0 : now->year };

	for (size_t row = 0; row < COUNT_OF(text_options); row++) {
		const char *value = *place_of(now, row);

		if (value && (!*place_of(had, row) || strcmp(value, *place_of(had, row)) != 0))
			*place_of(&changed, row) = value;
	}
	return changed;
}

bool options_are_given(const struct read_options *given)
{
	for (size_t row = 0; row < COUNT_OF(text_options); row++)
		if (*place_of(given, row))
			return true;
	return given->year || (given->patterns && *given->patterns);
}
