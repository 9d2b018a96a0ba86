#include "base/hostlist.h"
#include "base/wire.h"
#include "language/changes.h"

/* The hosts and the worst level of each row's lines. */
struct row_details {
	struct template_changes *changes;
	uint32_t *rows; /* by template, plus one */
	enum level *levels;
	struct interner host_ids, host_names; /* each after a row's number */
	struct buf key;
	uint32_t row;
};

static void row_details_release(struct row_details *d)
{
	free(d->rows);
	free(d->levels);
	intern_release(&d->host_ids);
	intern_release(&d->host_names);
	buf_release(&d->key);
}

static bool is_new_for_row(struct row_details *d, struct interner *seen, struct slice text)
{
	uint32_t count = intern_count(seen);

	d->key.len = 0;
	put_uint(&d->key, d->row);
	buf_add(&d->key, text);
	return intern(seen, buf_slice(&d->key)) == count;
}

static int count_host(struct slice name, void *context, UNUSED struct error *err)
{
	struct row_details *d = context;

	d->changes->rows.at[d->row].hosts += is_new_for_row(d, &d->host_names, name);
	return 0;
}

static int note_line(struct row_details *d, struct scan *scan, uint32_t line, struct error *err)
{
	uint32_t id;
	uint32_t host;
	uint32_t flags;

	TRY(scan_template(scan, line, &id, err));
	if (!d->rows[id])
		return 0;
	d->row = d->rows[id] - 1;
	TRY(scan_value(scan, COLUMN_FLAGS, line, &flags, err));
	TRY(scan_value(scan, COLUMN_HOST, line, &host, err));
	d->levels[d->row] = MAX(d->levels[d->row], flags & FLAG_LEVEL);
	if (!host ||
	    !is_new_for_row(d, &d->host_ids, (struct slice){ (char *)&host, sizeof(host) }))
		return 0;

	struct slice name = intern_text(&scan->snapshot->hosts->names, host);

	if (!host_is_list(name) || hostlist_each(name, count_host, d, &(struct error){ 0 }) < 0)
		count_host(name, d, err);
	return 0;
}

/* Each level from warning up counts as much as so many times the surprise, as a power of two. */
static const double level_ranks[LEVEL_COUNT] = {
	[LEVEL_WARNING] = 2, [LEVEL_ERROR] = 4, [LEVEL_FATAL] = 6
};

int changes_add_details(const struct selection *selection, struct template_changes *changes,
			struct error *err)
{
	AUTO(row_details_release)
	struct row_details d = { changes,
				 xcalloc(selection->snapshot->template_count + 1, sizeof(*d.rows)),
				 xcalloc(changes->rows.len + 1, sizeof(*d.levels)) };
	AUTO_SCAN scan = { selection->snapshot };
	struct lineset set;

	for (uint32_t row = 0; row < changes->rows.len; row++)
		d.rows[changes->rows.at[row].id] = row + 1;
	for (size_t span = 0; span < selection->spans.len; span++) {
		TRY(selection_span(selection, span, &scan, &set, err));
		lineset_each(line, &set)
			TRY(note_line(&d, &scan, line, err));
	}
	for (uint32_t row = 0; row < changes->rows.len; row++)
		if (changes->rows.at[row].kind != CHANGE_LESS)
			changes->rows.at[row].rank += level_ranks[d.levels[row]];
	return 0;
}
