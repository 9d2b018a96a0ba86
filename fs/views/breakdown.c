#include "fs/views/breakdown.h"

#include "base/escape.h"
#include "base/hostlist.h"
#include "base/zone.h"
#include "db/catalog/templates.h"
#include "fs/views/cells.h"
#include "fs/views/selection.h"
#include "query/group_counts.h"
#include "query/word_counts.h"

struct breakdown_writer {
	const struct snapshot *snapshot;
	struct rendering *rendering;
	bool table; /* or else a listing */
};

struct breakdown {
	enum group_by part;
	int (*write)(const struct breakdown_writer *w, const struct group_counts *groups,
		     struct error *err);
	const char *header; /* or NULL for the usual one */
};

static void put_cells(struct buf *out, struct slice value, const struct group_count *row)
{
	put_text_cell(out, value);
	put_integer_cell(out, (int64_t)row->lines);
	put_time_cell(out, row->first);
	put_time_cell(out, row->last);
}

/* An empty value stands for the lines that have none. */
static int put_row(const struct breakdown_writer *w, struct slice value,
		   const struct group_count *row, struct error *err)
{
	if (!row->lines)
		return 0;
	if (!w->table)
		return value.len ? rendering_list(w->rendering, NODE_DIR, value, err) : 0;
	put_cells(rendering_text(w->rendering), value, row);
	end_row(rendering_text(w->rendering));
	return rendering_drain(w->rendering, err);
}

struct host_rows {
	const struct group_counts *groups;
	const struct snapshot *snapshot;
};

static struct slice host_name(const struct host_rows *rows, uint32_t row)
{
	return group_counts_host(rows->groups, rows->snapshot, row);
}

static int compare_hosts(const void *a, const void *b, void *rows)
{
	return hostlist_compare(host_name(rows, *(const uint32_t *)a),
				host_name(rows, *(const uint32_t *)b));
}

static int write_hosts(const struct breakdown_writer *w, const struct group_counts *groups,
		       struct error *err)
{
	struct host_rows rows = { groups, w->snapshot };
	AUTO_FREE uint32_t *order = xcalloc(groups->hosts.len, sizeof(*order));
	size_t count = 0;

	for (uint32_t id = 1; id < groups->hosts.len; id++)
		if (groups->hosts.at[id].lines)
			order[count++] = id;
	qsort_r(order, count, sizeof(*order), compare_hosts, &rows);
	for (size_t i = 0; i < count; i++)
		TRY(put_row(w, host_name(&rows, order[i]), &groups->hosts.at[order[i]], err));
	return put_row(w, S(""), &groups->hosts.at[0], err);
}

static int write_levels(const struct breakdown_writer *w, const struct group_counts *groups,
			struct error *err)
{
	for (enum level level = LEVEL_DEBUG; level <= LEVEL_FATAL; level++)
		TRY(put_row(w, slice_of(level_name(level)), &groups->levels.at[level], err));
	return put_row(w, slice_of(level_name(LEVEL_UNKNOWN)), &groups->levels.at[LEVEL_UNKNOWN],
		       err);
}

static int write_days(const struct breakdown_writer *w, const struct group_counts *groups,
		      struct error *err)
{
	AUTO_BUF name = { 0 };

	for (size_t row = 1; row < groups->days.len; row++, name.len = 0) {
		struct civil day = group_counts_day(groups, row);

		buf_printf(&name, "%04d-%02d-%02d", day.year, day.month, day.day);
		TRY(put_row(w, buf_slice(&name), &groups->days.at[row], err));
	}
	return put_row(w, S(""), &groups->days.at[0], err);
}

static int write_sources(const struct breakdown_writer *w, const struct group_counts *groups,
			 struct error *err)
{
	AUTO_BUF source = { 0 };

	for (uint32_t id = 0; id < groups->sources.len; id++) {
		if (!groups->sources.at[id].lines)
			continue;
		TRY(source_name(w->snapshot, id, &source, err));
		TRY(put_row(w, buf_slice(&source), &groups->sources.at[id], err));
	}
	return 0;
}

static int list_templates(const struct breakdown_writer *w, const struct group_counts *groups,
			  struct error *err)
{
	AUTO_BUF name = { 0 };

	for (uint32_t id = 1; id < groups->templates.len; id++, name.len = 0) {
		buf_add_decimal(&name, id);
		TRY(put_row(w, buf_slice(&name), &groups->templates.at[id], err));
	}
	return 0;
}

static int compare_templates(const void *a, const void *b, void *rows)
{
	const struct group_count *at = rows;
	uint32_t x = *(const uint32_t *)a;
	uint32_t y = *(const uint32_t *)b;

	return at[x].lines != at[y].lines ? COMPARE(at[y].lines, at[x].lines) : COMPARE(x, y);
}

static int write_templates(const struct breakdown_writer *w, const struct group_counts *groups,
			   struct error *err)
{
	AUTO_DROP const struct templates *templates = NULL;
	AUTO_FREE uint32_t *order = xcalloc(groups->templates.len, sizeof(*order));
	AUTO_BUF name = { 0 };
	struct buf *out = rendering_text(w->rendering);
	size_t count = 0;

	if (!w->table)
		return list_templates(w, groups, err);
	TRY(templates_get(w->snapshot, &templates, err));
	for (uint32_t id = 1; id < groups->templates.len; id++)
		if (groups->templates.at[id].lines)
			order[count++] = id;
	qsort_r(order, count, sizeof(*order), compare_templates, groups->templates.at);
	for (size_t i = 0; i < count; i++, name.len = 0) {
		buf_add_decimal(&name, order[i]);
		put_cells(out, buf_slice(&name), &groups->templates.at[order[i]]);
		put_text_cell(out, template_text(templates, order[i]));
		end_row(out);
		TRY(rendering_drain(w->rendering, err));
	}
	return 0;
}

const struct breakdown template_breakdown = { GROUP_BY_TEMPLATE, write_templates,
					      "id\tlines\tfirst\tlast\ttemplate\n" };
const struct breakdown host_breakdown = { GROUP_BY_HOST, write_hosts };
const struct breakdown level_breakdown = { GROUP_BY_LEVEL, write_levels };
const struct breakdown day_breakdown = { GROUP_BY_DAY, write_days };
const struct breakdown source_breakdown = { GROUP_BY_SOURCE, write_sources };

static int write_rows(const struct breakdown *breakdown, const struct node *node,
		      const struct breakdown_writer *w, struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;
	AUTO_GROUP_COUNTS groups = { breakdown->part | (w->table ? GROUP_WITH_TIMES : 0) };

	TRY(node_selection(node, &selection, err));
	TRY(group_counts_run(&groups, selection, err));
	return breakdown->write(w, &groups, err);
}

int breakdown_list(const struct breakdown *breakdown, const struct node *dir,
		   struct rendering *rendering, struct error *err)
{
	return write_rows(breakdown, dir,
			  &(struct breakdown_writer){ dir->snapshot, rendering, false }, err);
}

static int breakdown_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	const char *header = ((const struct breakdown *)node->row)->header;

	buf_adds(rendering_text(rendering), header ? header : "value\tlines\tfirst\tlast\n");
	return write_rows(node->row, node,
			  &(struct breakdown_writer){ node->snapshot, rendering, true }, err);
}

const struct node_type breakdown_type = { NODE_FILE, .render = breakdown_render };

static int put_token(struct slice word, uint64_t lines, void *rendering, struct error *err)
{
	struct buf *out = rendering_text(rendering);

	escape_cell(out, word);
	buf_addc(out, '\t');
	buf_add_decimal(out, lines);
	buf_addc(out, '\n');
	return rendering_drain(rendering, err);
}

static int token_counts_render(const struct node *node, struct rendering *rendering,
			       struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;

	TRY(node_selection(node, &selection, err));
	buf_adds(rendering_text(rendering), "token\tlines\n");
	return selection_word_counts(selection, put_token, rendering, err);
}

const struct node_type token_counts_type = { NODE_FILE, .render = token_counts_render };
