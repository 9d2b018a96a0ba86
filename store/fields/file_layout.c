#include "fields/file_layout.h"

#include "base/mtime_inputs.h"
#include "fields/file_tables.h"
#include "ingest/options.h"
#include "text/regex.h"

enum { MOST_FILES = 1 << 16 };

static void forget_files(struct file_layouts *l)
{
	vec_each(layout, &l->layouts)
		shared_drop(layout->tables);
	vec_release(&l->layouts);
	intern_release(&l->files);
}

void file_layouts_release(struct file_layouts *l)
{
	forget_files(l);
	vec_each(regex, &l->regexes) {
		regex_run_free_p(&regex->run);
		regex_free_p(&regex->regex);
	}
	vec_release(&l->regexes);
	intern_release(&l->patterns);
}

/* A table of words alone has no reader of its own, but its name tells. */
static bool is_table(const char *format, const struct origin *origin)
{
	const struct reader *reader = reader_named(format);
	struct slice name = slice_of(origin->file_name);
	struct slice suffix = slice_from(name, name.len - MIN(name.len, strlen(".csv")));

	return (reader && reader->has_header) || slice_eq_nocase(suffix, S(".csv")) ||
	       slice_eq_nocase(suffix, S(".tsv"));
}

static int find_regex(struct file_layouts *l, const char *pattern, uint32_t *plus_one,
		      struct error *err)
{
	if (intern_find(&l->patterns, slice_of(pattern)) == INTERN_NONE) {
		struct regex *regex;

		TRY(regex_compile(slice_of(pattern), &regex, err));
		vec_push(&l->regexes,
			 (struct layout_regex){ regex, regex_run_new(regex, REGEX_IN_PLACE) });
	}
	*plus_one = intern(&l->patterns, slice_of(pattern)) + 1;
	return 0;
}

static int load(struct file_layouts *l, const struct extent *extent, struct file_layout *out,
		struct error *err)
{
	MTIME_IGNORE; /* the lines that a source gains change no field of its earlier ones */
	AUTO_SOURCE source = { 0 };
	AUTO_ORIGIN origin = { 0 };
	struct source_file file;

	TRY(source_get(l->snapshot, extent->source, &source, err));
	if (extent->file >= source.files.len) /* it is forgotten, and its lines are dead */
		return 0;
	TRY(source_file_get(l->snapshot, &source, extent->file, &file, err));
	TRY(origin_get(l->snapshot, &source, extent->file, &origin, err));

	AUTO_FREE struct read_options *options = options_decode(buf_slice(&origin.options));

	if (options->line_regex)
		return find_regex(l, options->line_regex, &out->regex_plus_one, err);
	if (!is_table(file.format, &origin))
		return 0;
	return file_tables_get(l->snapshot, &source, &origin, options->columns, extent,
			       &out->tables, err);
}

static int layout_of(struct file_layouts *l, const struct extent *extent, struct file_layout **out,
		     struct error *err)
{
	if (l->layouts.len >= MOST_FILES)
		forget_files(l);

	uint32_t id = intern(&l->files, extent_file_key(extent));
	bool is_new = id == l->layouts.len;

	if (is_new)
		vec_push(&l->layouts, (struct file_layout){ 0 });

	struct file_layout *layout = *out = &l->layouts.at[id];

	if (is_new || (layout->tables && layout->tables->end < extent->number + extent->count)) {
		shared_drop(TAKE(layout->tables));
		TRY(load(l, extent, layout, err));
	}
	l->may_change |= layout->tables && !layout->tables->is_settled;
	return 0;
}

int file_layouts_lines(struct file_layouts *l, struct scan *scan, const struct lineset *among,
		       struct lineset *out, struct error *err)
{
	lineset_none(out, scan->segment);
	for (uint32_t line = lineset_next(among, 0); line < SEGMENT_LINES;) {
		const struct extent *extent;
		struct file_layout *layout;

		TRY(scan_extent_of(scan, line, &extent, err));
		TRY(layout_of(l, extent, &layout, err));
		if (layout->regex_plus_one || (layout->tables && layout->tables->last))
			lineset_add_range(out, extent->start, extent->start + extent->count);
		line = lineset_next(among, extent->start + extent->count);
	}
	lineset_keep(out, among);
	return 0;
}

int file_layout_at(struct file_layouts *l, struct scan *scan, uint32_t line,
		   struct field_layout *out, uint32_t *end, struct error *err)
{
	const struct extent *extent;
	struct file_layout *layout;

	TRY(scan_extent_of(scan, line, &extent, err));
	TRY(layout_of(l, extent, &layout, err));

	const struct file_table *table = layout->tables ? layout->tables->last : NULL;
	uint64_t number = extent->number + line - extent->start;
	uint64_t until = extent->number + extent->count;

	for (; table && table->first_row > number; table = table->earlier)
		until = MIN(until, table->first_row);
	*end = line + (uint32_t)(until - number);
	out->header = table ? &table->header : NULL;
	out->regex = layout->regex_plus_one ? l->regexes.at[layout->regex_plus_one - 1].run : NULL;
	return 0;
}
