/* `lines`: each row is the line itself. */
#include "fs/views/rows.h"

static int line_write(struct row_writer *w, uint32_t line, struct buf *out, struct error *err)
{
	return scan_line(&w->scan, line, out, err);
}

static int line_measure(struct row_writer *w, const struct lineset *set, uint32_t page,
			const uint32_t **sizes, struct error *err)
{
	return scan_part(&w->scan, COLUMN_LENGTH, page, lineset_in_page(set, page), sizes, err);
}

static int lines_open(const struct node *node, struct content **out, struct error *err)
{
	static const struct row_format format = { "lines", .write = line_write,
						  .measure = line_measure, .verbatim = true };

	return rows_open(node, &format, out, err);
}

const struct node_type lines_type = { NODE_FILE, .is_bare_text = true, .open = lines_open };
