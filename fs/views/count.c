#include "fs/views/selection.h"

static int count_render(const struct node *node, struct page *page, struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;

	TRY(page_selection(node, page, &selection, err));
	buf_add_decimal(page_text(page), selection->total.lines_end);
	buf_addc(page_text(page), '\n');
	return 0;
}

const struct node_type count_type = { NODE_FILE, .render = count_render };
