/* Lists the arguments, settles order and names, and then opens one file after another. */
#include "ingest/walk/walk.h"

#include "ingest/decode/codec.h"
#include "ingest/decode/tar.h"
#include "ingest/stop.h"
#include "ingest/walk/open_ahead.h"
#include "ingest/walk/safe_open.h"

static int visit_entry(struct opened_file *f, const struct listed_file *namer)
{
	const struct input_visitor *visitor = f->visit.visitor;
	const struct listed_file *e = f->visit.entry;
	int result = 0;
	int rotations = 0;

	f->meter.progress = visitor->progress;
	f->visit.namer = namer;
	if (f->cause == ENOENT && e->is_missing)
		TRY(visit_missing(&f->visit));
	else if (f->was_replaced || f->cause == ENOENT)
		TRY(rotations = visit_rotations(&f->visit));
	if (!f->stream && !rotations)
		report_skipped(visitor, true, "%s: %s", f->path, safe_open_failure(f->cause));
	if (f->stream)
		result = f->is_pipe ? visitor->pipe(visitor->context, &f->visit, f->fd)
				    : visit_stream(&f->visit, TAKE(f->stream));
	if (e->size != SIZE_UNKNOWN)
		meter_reach(&f->meter, e->size);
	return result;
}

struct archive_index *walk_list_ahead(const struct listing *l, const struct listed_file *e,
				      const struct input_visitor *visitor)
{
	AUTO(opened_file_close) struct opened_file f;
	struct slice head;
	struct error err;

	opened_file_open(&f, l, e, visitor);
	if (!f.stream || f.is_pipe || !f.stream->random_access ||
	    stream_decode(&f.stream, &head, &err) < 0 || !is_tar(head))
		return NULL;
	return archive_index_new(&f.visit, f.stream);
}

/* Members of archives among the arguments can clash too, so those are listed first. */
static void name_apart(struct listing *l, const struct input_visitor *visitor)
{
	AUTO_FREE VEC(struct listing *) listings = { 0 };

	vec_push(&listings, l);
	vec_each(e, &l->entries) {
		struct walk_root *origin = entry_origin(l, e);

		if (origin->is_argument && !origin->is_pipe)
			origin->index = walk_list_ahead(l, e, visitor);
		if (origin->index)
			vec_push(&listings, archive_listing(origin->index));
	}
	listings_name_apart(listings.at, listings.len, visitor->name);
}

static uint64_t total_size(const struct listing *l)
{
	uint64_t total = 0;

	vec_each(e, &l->entries) {
		if (e->size == SIZE_UNKNOWN)
			return 0;
		total += e->size;
	}
	return total;
}

/* Gives 1 if what the listing saw is enough to pass over the file. */
static int is_stored(const struct listing *l, const struct listed_file *e,
		     const struct input_visitor *visitor)
{
	const struct walk_root *origin = entry_origin(l, e);

	if (!visitor->is_stored || !e->version || origin->is_argument)
		return 0;

	AUTO_FREE char *identity = slice_concat(slice_of(origin->real), entry_stem(l, e));
	AUTO_FREE char *path = xconcat(origin->real, entry_path(l, e));
	struct input in = { .identity = identity, .real_path = path, .version = e->version };
	int stored = visitor->is_stored(visitor->context, &in);

	if (stored > 0 && visitor->progress)
		visitor->progress->done += e->size;
	return stored;
}

int walk_visit(const struct walk *walk, const struct input_visitor *visitor)
{
	const struct listing *l = &walk->listing;
	const struct listed_file *namer = NULL;
	AUTO(open_ahead_free_p) struct open_ahead *ahead = open_ahead_new(l, visitor);
	size_t new_in_a_row = 0;

	for (size_t i = 0; i < l->entries.len && !stop_requested(); i++) {
		if (!namer || namer->source != l->entries.at[i].source)
			namer = &l->entries.at[find_namer(l, i)];

		struct opened_file *f = open_ahead_next(ahead, new_in_a_row);
		int stored = is_stored(l, &l->entries.at[i], visitor);

		/* Another writer may have stored what it has gained since. */
		if (f->path && opened_file_has_changed(f))
			opened_file_close(f);
		if (!stored && !f->path)
			opened_file_open(f, l, &l->entries.at[i], visitor);
		TRY(stored ? stored : visit_entry(f, namer));
		opened_file_close(f);
		new_in_a_row = stored ? 0 : new_in_a_row + 1;
	}
	return 0;
}

void walk_release(struct walk *walk)
{
	vec_each(origin, &walk->listing.origins)
		archive_index_free_p(&origin->index);
	listing_release(&walk->listing);
}

void walk_list(struct walk *walk, char *const *paths, size_t count,
	       const struct input_visitor *visitor)
{
	struct listing *l = &walk->listing;

	if (visitor->name)
		l->prefix = xprintf("%s/", visitor->name);
	list_files(l, paths, count, visitor);
	if (visitor->progress)
		visitor->progress->total = total_size(l);
	listing_order(l, NULL, visitor);
	if (count > 1)
		name_apart(l, visitor);
}

int input_walk(char *const *paths, size_t count, const struct input_visitor *visitor)
{
	AUTO(walk_release) struct walk walk = { 0 };

	walk_list(&walk, paths, count, visitor);
	return walk_visit(&walk, visitor);
}
