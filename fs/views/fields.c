/* `fields.tsv`, `per/KEY.tsv`, and `per/KEY/FIELD.tsv` with its picture. */
#include "fs/views/fields.h"

#include "base/escape.h"
#include "fields/per.h"
#include "fs/views/cells.h"
#include "fs/views/groups.h"
#include "fs/views/selection.h"
#include "parse/number_read.h"

static int count_lines(const struct node *node, struct per_key by, struct tally *tally,
		       struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;

	TRY(node_selection(node, &selection, err));
	return per_count_lines(selection, by, tally, err);
}

static int write_counts(const struct node *node, struct per_key by, struct rendering *rendering,
			struct error *err)
{
	AUTO(tally_free_p) struct tally *tally = tally_new();
	struct buf *out = rendering_text(rendering);
	bool has_times = by.key || by.field.len;
	struct tally_row row;
	struct slice value;
	int found;

	TRY(count_lines(node, by, tally, err));
	buf_adds(out, has_times ? "value\tlines\tfirst\tlast\n" : "field\tlines\n");
	while ((found = tally_next(tally, &value, &row, err)) > 0) {
		put_text_cell(out, value);
		put_integer_cell(out, (int64_t)row.count);
		if (has_times) {
			put_time_cell(out, row.first);
			put_time_cell(out, row.last);
		}
		end_row(out);
		TRY(rendering_drain(rendering, err));
	}
	return found;
}

static int names_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	return write_counts(node, (struct per_key){ .field = FIELD_NAMES }, rendering, err);
}

const struct node_type field_names_type = { NODE_FILE, .render = names_render };

bool is_field_comparison(struct slice text)
{
	size_t at = 0;
	struct number number;

	while (at < text.len && !slice_has(S("<>="), text.ptr[at]))
		at++;
	if (!at || at == text.len)
		return false;
	if (text.ptr[at] == '=')
		return text.ptr[at - 1] == '!';
	text = slice_from(text, at + 1);
	slice_skip(&text, S("="));
	return number_read_plain(slice_trim(text), &number);
}

int field_names_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	AUTO(tally_free_p) struct tally *tally = tally_new();
	struct tally_row row;
	struct slice name;
	int found;

	TRY(count_lines(dir, (struct per_key){ .field = FIELD_NAMES }, tally, err));
	while ((found = tally_next(tally, &name, &row, err)) > 0)
		if (!slice_has(name, '=') && !is_field_comparison(name)) /* these need escapes */
			TRY(rendering_list(rendering, NODE_DIR, name, err));
	return found;
}

/* The last name of a node's path, still escaped, and for a file without its suffix. */
static struct slice stem_of_node(const struct node *node)
{
	struct slice name = slice_of(strrchr(node->path, '/') + 1);

	return node->type->kind == NODE_FILE ? slice_head(name, name.len - strlen(".tsv")) : name;
}

/* An escape in the name, as in %68ost, chooses the field that has a builtin_key's name. */
static struct per_key per_key_of(const struct node *node, struct buf *name)
{
	unescape_name(name, stem_of_node(node));
	return (struct per_key){ builtin_key_named(stem_of_node(node)), buf_slice(name) };
}

static int counts_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_BUF name = { 0 };

	return write_counts(node, per_key_of(node, &name), rendering, err);
}

static int numbers_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;
	AUTO_BUF key = { 0 };
	AUTO_BUF field = { 0 };
	struct per_key by = per_key_of(node->parent, &key);
	bool is_picture = slice_ends(slice_of(node->path), S(".svg"));
	bool is_timeline = is_picture && by.key && by.key->is_time;
	AUTO(grouped_stats_free_p)
	struct grouped_stats *stats = grouped_stats_new(
		is_timeline ? GROUPS_BY_NAME : GROUPS_BY_COUNT, GROUPED_STATS_MEMORY);

	unescape_name(&field, stem_of_node(node));
	TRY(node_selection(node, &selection, err));
	TRY(per_add_numbers(selection, by, buf_slice(&field), stats, err));
	if (!is_picture)
		return groups_write_table(rendering, stats, false, err);

	const struct groups_picture picture = { buf_slice(&field), buf_slice(&key),
						slice_of(node->parent->parent->parent->path),
						is_timeline ? GROUPS_THIN_ROWS : 0 };

	return groups_write_picture(rendering, stats, &picture, err);
}

static int per_key_lookup(UNUSED const struct node *dir, struct slice name, struct node *child,
			  struct error *err)
{
	static const struct node_type numbers_type = { NODE_FILE, .render = numbers_render };

	if (!slice_ends(name, S(".tsv")) && !slice_ends(name, S(".svg")))
		return error_set(
			err, ENOENT,
			"per/KEY/ has FIELD.tsv and FIELD.svg; fields.tsv lists the fields");
	child->type = &numbers_type;
	return 0;
}

static int per_lookup(UNUSED const struct node *dir, struct slice name, struct node *child,
		      UNUSED struct error *err)
{
	static const struct node_type counts_type = { NODE_FILE, .render = counts_render };
	static const struct node_type per_key_type = { NODE_DIR, .lookup = per_key_lookup };

	child->type = slice_ends(name, S(".tsv")) ? &counts_type : &per_key_type;
	return 0;
}

static int per_list(UNUSED const struct node *dir, struct rendering *rendering, struct error *err)
{
	for (const struct builtin_key *key = builtin_keys; key->name; key++) {
		AUTO_FREE char *name = xprintf("%s.tsv", key->name);

		TRY(rendering_list(rendering, NODE_FILE, slice_of(name), err));
	}
	return 0;
}

const struct node_type per_type = {
	NODE_DIR,
	.lookup = per_lookup,
	.example =
		&(const struct entry){
			"KEY.tsv", "lines by its values; KEY/FIELD.tsv and .svg sum up a field" },
	.render = per_list,
};
