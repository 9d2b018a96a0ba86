/* index.js and htmlFileList.js: the store as a WebHelp index, with a page for each source. */
#include <inttypes.h>

#include "base/cancel.h"
#include "db/catalog/source.h"
#include "facts/manual/entry.h"
#include "formats/webhelp/js.h"
#include "fs/views/search/search.h"
#include "fs/views/selection.h"
#include "manuals/postings.h"

struct index_writer {
	struct rendering *rendering;
	bool is_in_entry;
};

static void end_entry(struct index_writer *w)
{
	buf_adds(rendering_text(w->rendering), "\";\n");
}

static int put_postings(const struct stem_postings *postings, void *context, struct error *err)
{
	struct index_writer *w = context;
	struct buf *out = rendering_text(w->rendering);

	if (postings->starts_stem) {
		if (w->is_in_entry)
			end_entry(w);
		else
			w->is_in_entry = true;
		buf_adds(out, "w[");
		js_put_string(out, postings->stem);
		buf_adds(out, "]=\"");
	}
	for (size_t i = 0; i < postings->count; i++) {
		if (i || !postings->starts_stem)
			buf_addc(out, ',');
		buf_add_decimal(out, postings->at[i].source);
		buf_addc(out, '*');
		buf_add_decimal(out, postings->at[i].count);
	}
	return rendering_drain(w->rendering, err);
}

static int index_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_DROP struct selection *all = NULL;
	struct index_writer w = { rendering };

	TRY(node_selection(node, &all, err));
	buf_adds(rendering_text(rendering), MANUAL_BANNER ".\n");

	int status = source_postings_each(all, put_postings, &w, err);

	if (w.is_in_entry)
		end_entry(&w);
	return status;
}

static int list_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	struct buf *out = rendering_text(rendering);
	AUTO_SOURCE source = { 0 };

	buf_adds(out, "fl = new Array();\n");
	for (uint32_t id = 0; id < node->snapshot->source_count; id++) {
		TRY(cancel_check(err));
		TRY(source_get(node->snapshot, id, &source, err));
		if (!source_is_listed(&source))
			continue;
		buf_printf(out, "fl[\"%" PRIu32 "\"]= ", id);
		js_put_string(out, slice_of(source.name));
		buf_adds(out, ";\n");
		TRY(rendering_drain(rendering, err));
	}
	buf_adds(out, "var doStem = true;\n");
	return 0;
}

const struct node_type search_index_file = { NODE_FILE, .render = index_render };
const struct node_type search_page_list_file = { NODE_FILE, .render = list_render };
