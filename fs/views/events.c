/* `events`, whose rows `timeline` has too: TIME, HOST, LEVEL, SOURCE:LINE and the text. */
#include "base/escape.h"
#include "fs/views/event.h"
#include "fs/views/rows.h"
#include "text/journal_entry.h"

enum { SEPARATORS = 5 }; /* four tabs and a colon */

struct cells {
	struct event_memo memo;
	uint32_t *host_widths; /* of each host's cell; 0 until it is first needed */
	struct buf host;
};

static void cells_release(void *state)
{
	struct cells *cells = state;

	event_memo_release(&cells->memo);
	free(cells->host_widths);
	buf_release(&cells->host);
}

static struct cells *cells_of(struct row_writer *w)
{
	struct cells *cells = w->state;

	if (!cells->host_widths)
		cells->host_widths = xcalloc(intern_count(&w->scan.snapshot->hosts->names) + 1,
					     sizeof(*cells->host_widths));
	return cells;
}

/* A quick way to tell that escape_cell() would change nothing, as a store can have many hosts. */
static bool is_plain(struct slice name)
{
	unsigned odd = !name.len || !is_word(*name.ptr) || slice_eq(name, S("NA"));

	for (size_t i = 0; i < name.len; i++)
		odd |= ((uint8_t)(name.ptr[i] - ' ') > '~' - ' ') | (name.ptr[i] == '\\');
	return !odd;
}

/* Valid until the next call. */
static struct slice host_cell(struct row_writer *w, uint32_t host)
{
	struct cells *cells = cells_of(w);
	struct slice name = host ? intern_text(&w->scan.snapshot->hosts->names, host) : S("-");

	if (host && cells->host_widths[host] != name.len && !is_plain(name)) {
		cells->host.len = 0;
		escape_cell(&cells->host, name);
		name = buf_slice(&cells->host);
	}
	cells->host_widths[host] = (uint32_t)name.len;
	return name;
}

/* The memo must have the line's source. */
static int add_text(struct row_writer *w, uint32_t line, struct buf *out, struct error *err)
{
	size_t start = out->len;

	TRY(scan_line(&w->scan, line, out, err));
	if (cells_of(w)->memo.is_journal)
		journal_entry_shorten(out, start);
	return 0;
}

static int event_write(struct row_writer *w, uint32_t line, struct buf *out, struct error *err)
{
	struct event_memo *memo = &cells_of(w)->memo;
	struct event event;

	TRY(event_read(&w->scan, line, &event, err));
	TRY(event_name_source(memo, w->scan.snapshot, event.source, escape_cell, err));
	if (event.time == TIME_NONE)
		buf_addc(out, '-');
	else
		event_add_time(memo, out, event.time);
	buf_addc(out, '\t');
	buf_add(out, host_cell(w, event.host));
	buf_addc(out, '\t');
	buf_adds(out, level_name(event.level));
	buf_addc(out, '\t');
	buf_add(out, buf_slice(&memo->source));
	buf_addc(out, ':');
	buf_add_decimal(out, event.number);
	buf_addc(out, '\t');
	return add_text(w, line, out, err);
}

/* Consecutive lines whose SOURCE:LINE is equally wide. */
struct event_stretch {
	uint32_t end;
	uint32_t width; /* with all of a row's separators */
	bool is_journal;
};

static int find_stretch(struct row_writer *w, uint32_t line, struct event_stretch *out,
			struct error *err)
{
	struct event_memo *memo = &cells_of(w)->memo;
	const struct extent *extent;
	uint64_t wider = 10;

	TRY(scan_extent_of(&w->scan, line, &extent, err));
	TRY(event_name_source(memo, w->scan.snapshot, extent->source, escape_cell, err));
	out->is_journal = memo->is_journal;
	out->width = (uint32_t)memo->source.len + SEPARATORS + 1;
	for (; wider <= extent->number + (line - extent->start) && wider <= UINT64_MAX / 10;
	     wider *= 10)
		out->width++;
	out->end = extent->start + (uint32_t)MIN(extent->count, wider - extent->number);
	return 0;
}

/* The columns of one page that a row's size depends on. */
struct event_columns {
	const uint32_t *lengths, *flags, *hosts;
	const uint32_t *seconds; /* NULL if every line has a time */
};

/* The journal's entries are shown shorter than they are stored. */
static int measure_entries(struct row_writer *w, const struct lineset *set, uint32_t page,
			   struct error *err)
{
	struct event_stretch stretch = { 0 };
	AUTO_BUF text = { 0 };
	uint32_t length;

	page_each(line, set, page) {
		TRY(line >= stretch.end ? find_stretch(w, (uint32_t)line, &stretch, err) : 0);
		if (!stretch.is_journal)
			continue;
		text.len = 0;
		TRY(add_text(w, (uint32_t)line, &text, err));
		TRY(scan_value(&w->scan, COLUMN_LENGTH, (uint32_t)line, &length, err));
		w->sizes[line % PAGE_LINES] += (uint32_t)text.len - length;
	}
	return 0;
}

static int measure_rows(struct row_writer *w, const struct lineset *set, uint32_t page,
			struct event_columns c, struct error *err)
{
	const uint32_t *host_widths = cells_of(w)->host_widths;
	uint32_t level_widths[LEVEL_COUNT];
	struct event_stretch stretch = { 0 };
	bool has_entries = false;

	for (int level = 0; level < LEVEL_COUNT; level++)
		level_widths[level] = (uint32_t)strlen(level_name(level));
	page_each(line, set, page) {
		size_t i = line % PAGE_LINES;
		uint32_t host = host_widths[c.hosts[i]];

		if (__builtin_expect(line >= stretch.end, 0)) {
			TRY(find_stretch(w, (uint32_t)line, &stretch, err));
			has_entries |= stretch.is_journal;
		}
		if (__builtin_expect(!host, 0))
			host = (uint32_t)host_cell(w, c.hosts[i]).len;
		w->sizes[i] = (!c.seconds || c.seconds[i] ? TIME_TEXT : 1) + host +
			      level_widths[c.flags[i] & FLAG_LEVEL] + stretch.width + c.lengths[i];
	}
	return has_entries ? measure_entries(w, set, page, err) : 0;
}

static int event_measure(struct row_writer *w, const struct lineset *set, uint32_t page,
			 const uint32_t **sizes, struct error *err)
{
	struct event_columns c = { 0 };

	TRY(scan_page(&w->scan, COLUMN_LENGTH, page, &c.lengths, err));
	TRY(scan_page(&w->scan, COLUMN_FLAGS, page, &c.flags, err));
	TRY(scan_page(&w->scan, COLUMN_HOST, page, &c.hosts, err));
	if (w->scan.segment->untimed)
		TRY(scan_page(&w->scan, COLUMN_SECONDS, page, &c.seconds, err));
	*sizes = w->sizes;
	return measure_rows(w, set, page, c, err);
}

const struct row_format events_format = {
	.name = "events",
	.state_size = sizeof(struct cells),
	.release = cells_release,
	.write = event_write,
	.measure = event_measure,
};

static int events_open(const struct node *node, struct content **out, struct error *err)
{
	return rows_open(node, &events_format, out, err);
}

const struct node_type events_type = { NODE_FILE, .open = events_open };
