#include "fs/views/changes.h"

#include "base/escape.h"
#include "base/units.h"
#include "db/catalog/templates.h"
#include "fs/views/cells.h"
#include "fs/views/keys/key.h"
#include "fs/views/screen.h"
#include "language/changes.h"

enum { SUMMARY_ROWS = 3 };

static const char *const kind_names[] = { "new", "more", "less" };

static struct slice name_of(const struct node *node)
{
	return slice_from(slice_of(node->path),
			  node->parent->parent ? strlen(node->parent->path) + 1 : 0);
}

static bool is_time_of_lines(const struct node *value)
{
	const struct node *key = value->parent;

	return key->parent && key->row == &time_key && !key->parent->type->chooser &&
	       value->type == &selection_type && slice_eq(name_of(key), S("by-time"));
}

/* Appends the node's path without its by-time steps, and adds those to `times`. */
static int split_path(const struct node *node, struct buf *path, struct filter **times,
		      struct error *err)
{
	if (!node->parent)
		return 0;
	if (!is_time_of_lines(node)) {
		TRY(split_path(node->parent, path, times, err));
		buf_printf(path, "%s%.*s", path->len ? "/" : "", FMT(name_of(node)));
		return 0;
	}

	AUTO_DROP struct filter *later = *times;
	AUTO_BUF text = { 0 };

	*times = filter_new(later, SUBJECT_TIME, false);
	for (struct slice rest = name_of(node), one; slice_next(&rest, ',', &one); text.len = 0) {
		unescape_name(&text, one);
		TRY(time_key.choose(buf_slice(&text), *times, err));
	}
	return split_path(node->parent->parent, path, times, err);
}

static int find_changes(const struct node *file, bool for_summary, struct template_changes *out,
			struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;
	AUTO_DROP struct filter *steps = NULL;
	struct tree_options options = *file->options;
	AUTO_DROP struct node *timeless = NULL;
	AUTO_BUF path = { 0 };

	TRY(split_path(file->parent, &path, &steps, err));
	if (for_summary && !steps && !strstr(file->path, "/on-nodes/"))
		return 0; /* the same keys have no line before its first */
	options.job_slack =
		(int64_t)UINT32_MAX * MICROS; /* on-nodes/ is then its nodes at any time */
	TRY(node_resolve(file->snapshot, &options, buf_slice(&path), &timeless, err));
	mtime_note(timeless->inputs);
	TRY(node_selection(file, &selection, err));

	AUTO_FREE struct intervals times = filter_times(steps);

	return changes_find(
		&(struct change_question){ selection, timeless->query, times, for_summary }, out,
		err);
}

static int changes_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(changes_release) struct template_changes changes = { 0 };
	AUTO_DROP const struct templates *templates = NULL;
	struct buf *out = rendering_text(rendering);

	TRY(find_changes(node, false, &changes, err));
	TRY(templates_get(node->snapshot, &templates, err));
	buf_adds(out, "change\tid\tlines\texpected\thosts\tfirst\ttemplate\n");
	vec_each(row, &changes.rows) {
		put_text_cell(out, slice_of(kind_names[row->kind]));
		put_integer_cell(out, row->id);
		put_integer_cell(out, (int64_t)row->lines);
		buf_printf(out, row->expected < 100 ? "%.3g\t" : "%.0f\t", row->expected);
		put_integer_cell(out, (int64_t)row->hosts);
		put_time_cell(out, row->first);
		put_text_cell(out, template_text(templates, row->id));
		end_row(out);
		TRY(rendering_drain(rendering, err));
	}
	return 0;
}

const struct node_type changes_type = { NODE_FILE, .render = changes_render };

int summary_add_changes(const struct node *node, struct buf *out, struct error *err)
{
	AUTO(changes_release) struct template_changes changes = { 0 };
	AUTO_DROP const struct templates *templates = NULL;
	size_t shown;

	if (node_may_be_owned(node)) /* changes go by how far other users' lines reach */
		return 0;
	TRY(find_changes(node, true, &changes, err));
	shown = MIN(changes.rows.len, SUMMARY_ROWS);
	if (!shown)
		return 0;
	TRY(templates_get(node->snapshot, &templates, err));
	buf_adds(out, "\nChanges from the week before");
	if (changes.rows.len > shown)
		buf_printf(out, " (top %zu of %s)", shown, human_count(changes.rows.len).text);
	buf_addc(out, '\n');
	for (const struct template_change *row = changes.rows.at; shown--; row++) {
		AUTO_FREE char *numbers =
			row->kind == CHANGE_NEW
				? xstrdup(human_count(row->lines).text)
				: xprintf("%s, not %s", human_count(row->lines).text,
					  human_count((uint64_t)(row->expected + 0.5)).text);
		size_t start = out->len;

		buf_printf(out, "  %-4s  %-16s  ", kind_names[row->kind], numbers);
		screen_fit(out, template_text(templates, row->id),
			   SCREEN_WIDTH - (out->len - start));
		screen_end_row(out);
	}
	return 0;
}
