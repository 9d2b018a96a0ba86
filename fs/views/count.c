/* `count`: how many lines a selection has. */
#include "fs/views/selection.h"

static int count_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;

	TRY(node_selection(node, &selection, err));
	buf_add_decimal(rendering_text(rendering), selection->total.lines_end);
	buf_addc(rendering_text(rendering), '\n');
	return 0;
}

const struct node_type count_type = { NODE_FILE, .is_bare_text = true, .render = count_render };
