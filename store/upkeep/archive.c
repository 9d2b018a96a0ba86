#include "upkeep/archive.h"

#include "db/catalog/source.h"
#include "formats/reader.h"

struct archive_choice {
	const struct expiry *expiry;
	struct scan scan;
	struct lineset set;
	struct interner files; /* that have lines which expire, by file_key() */
	struct buf is_table;   /* a bool for each of them */
	struct source source;  /* the last one read */
	VEC(struct dead_range) rest;
};

static void choice_release(struct archive_choice *c)
{
	scan_release(&c->scan);
	intern_release(&c->files);
	buf_release(&c->is_table);
	source_release(&c->source);
	vec_release(&c->rest);
}

static int note_file(struct archive_choice *c, const struct extent *extent, struct error *err)
{
	struct source_file file;

	if (lineset_next(&c->set, extent->start) >= extent->start + extent->count ||
	    intern(&c->files, extent_file_key(extent)) < c->is_table.len)
		return 0;
	if (!c->source.name || c->source.id != extent->source)
		TRY(source_get(c->scan.snapshot, extent->source, &c->source, err));
	TRY(source_file_get(c->scan.snapshot, &c->source, extent->file, &file, err));

	const struct reader *reader = reader_named(file.format);

	buf_addc(&c->is_table, !reader || reader->read);
	return 0;
}

static int add_headers(struct archive_choice *c, const struct extent *extent, struct error *err)
{
	uint32_t file = intern_find(&c->files, extent_file_key(extent));

	if (file == INTERN_NONE || !c->is_table.at[file])
		return 0;
	for (uint32_t line = extent->start, seconds; line < extent->start + extent->count; line++) {
		TRY(scan_value(&c->scan, COLUMN_SECONDS, line, &seconds, err));
		if (!seconds)
			lineset_add(&c->set, line);
	}
	return 0;
}

static void drop_the_rest(struct archive_choice *c)
{
	const struct segment *segment = c->scan.segment;

	for (uint32_t line = 0, end; line < segment->lines; line = end + 1) {
		end = MIN(lineset_next(&c->set, line), segment->lines);
		if (end > line)
			vec_push(&c->rest, (struct dead_range){ segment->id + line, end - line });
	}
}

int archive_drop_the_rest(struct store *store, const struct expiry *expiry, struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;

	TRY(store_snapshot(store, &snapshot, err));

	AUTO(choice_release) struct archive_choice c = { expiry, { snapshot } };

	/* A header comes before the first row that expires, so the files are found first. */
	vec_each(segment, &snapshot->segments) {
		scan_segment(&c.scan, *segment);
		TRY(expiry_lines(expiry, &c.scan, &c.set, err));
		vec_each(extent, &c.scan.extents)
			TRY(note_file(&c, extent, err));
	}
	vec_each(segment, &snapshot->segments) {
		scan_segment(&c.scan, *segment);
		TRY(expiry_lines(expiry, &c.scan, &c.set, err));
		if ((*segment)->untimed) {
			TRY(scan_extents(&c.scan, err));
			vec_each(extent, &c.scan.extents)
				TRY(add_headers(&c, extent, err));
		}
		drop_the_rest(&c);
	}
	store_drop_lines(store, c.rest.at, c.rest.len);
	return 0;
}
