/* `events`, whose rows `timeline` has too: TIME, HOST, LEVEL, SOURCE:LINE and the text. */
#include "base/escape.h"
#include "fs/views/event.h"
#include "fs/views/rows.h"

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

static void add_host(struct row_writer *w, uint32_t host, struct buf *out)
{
	uint32_t *width = &cells_of(w)->host_widths[host];
	struct slice name = host ? intern_text(&w->scan.snapshot->hosts->names, host) : S("-");
	size_t had = out->len;

	if (!host || *width == name.len)
		buf_add(out, name);
	else
		escape_cell(out, name);
	*width = (uint32_t)(out->len - had);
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
	add_host(w, event.host, out);
	buf_addc(out, '\t');
	buf_adds(out, level_name(event.level));
	buf_addc(out, '\t');
	buf_add(out, buf_slice(&memo->source));
	buf_addc(out, ':');
	buf_add_decimal(out, event.number);
	buf_addc(out, '\t');
	return scan_line(&w->scan, line, out, err);
}

/* Consecutive lines whose SOURCE:LINE is equally wide. */
struct stretch {
	uint32_t end;
	uint32_t width; /* with all of a row's separators */
};

static int find_stretch(struct row_writer *w, uint32_t line, struct stretch *out, struct error *err)
{
	struct event_memo *memo = &cells_of(w)->memo;
	const struct extent *extent;
	uint64_t wider = 10;

	TRY(scan_extent_of(&w->scan, line, &extent, err));
	TRY(event_name_source(memo, w->scan.snapshot, extent->source, escape_cell, err));
	out->width = (uint32_t)memo->source.len + SEPARATORS + 1;
	for (; wider <= extent->number + (line - extent->start) && wider <= UINT64_MAX / 10;
	     wider *= 10)
		out->width++;
	out->end = extent->start + (uint32_t)MIN(extent->count, wider - extent->number);
	return 0;
}

static int event_measure(struct row_writer *w, const struct lineset *set, uint32_t page,
			 const uint32_t **sizes, struct error *err)
{
	struct cells *cells = cells_of(w);
	const uint32_t *host_widths = cells->host_widths;
	uint32_t level_widths[LEVEL_COUNT];
	struct stretch stretch = { 0 };
	const uint32_t *seconds = NULL;
	const uint32_t *lengths;
	const uint32_t *flags;
	const uint32_t *hosts;

	TRY(scan_page(&w->scan, COLUMN_LENGTH, page, &lengths, err));
	TRY(scan_page(&w->scan, COLUMN_FLAGS, page, &flags, err));
	TRY(scan_page(&w->scan, COLUMN_HOST, page, &hosts, err));
	if (w->scan.segment->untimed)
		TRY(scan_page(&w->scan, COLUMN_SECONDS, page, &seconds, err));
	for (int level = 0; level < LEVEL_COUNT; level++)
		level_widths[level] = (uint32_t)strlen(level_name(level));
	page_each(line, set, page) {
		size_t i = line % PAGE_LINES;

		if (line >= stretch.end)
			TRY(find_stretch(w, (uint32_t)line, &stretch, err));
		if (!host_widths[hosts[i]]) {
			cells->host.len = 0;
			add_host(w, hosts[i], &cells->host);
		}
		w->sizes[i] = (!seconds || seconds[i] ? TIME_TEXT : 1) + host_widths[hosts[i]] +
			      level_widths[flags[i] & FLAG_LEVEL] + stretch.width + lengths[i];
	}
	*sizes = w->sizes;
	return 0;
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
