/* `summary`, and the sections that are lists. */
#include "fs/views/summary.h"

#include <stdio.h>

#include "db/catalog/source.h"
#include "db/catalog/templates.h"
#include "fields/per.h"
#include "fs/views/changes.h"
#include "fs/views/keys/key.h"
#include "fs/views/nodes/nodes.h"
#include "fs/views/screen.h"
#include "query/arrival_order.h"
#include "text/field_names.h"

enum {
	LEADERS = 5,
	TEMPLATE_LEADERS = 4,
	COLUMN = 39,
	SHARE_WIDTH = 4,
	PATH_ROWS = 2,
	SCREEN_ROWS = 41,
	FIELD_WIDTH = 24,
	LABEL_WIDTH = 10,
};

void summary_release(struct summary *s)
{
	shared_drop(s->selection);
	histogram_release(&s->histogram);
}

int summary_count(struct summary *s, const struct node *node, struct error *err)
{
	TRY(node_selection(node, &s->selection, err));
	s->histogram.groups.parts =
		GROUP_BY_HOST | GROUP_BY_LEVEL | GROUP_BY_SOURCE | GROUP_BY_TEMPLATE;
	TRY(histogram_run(&s->histogram, s->selection, CHART_WIDTH, err));
	return selection_order_by_arrival(&s->selection, err); /* for ties among its examples */
}

/* Items after a label, on as many rows as they need. */
struct list {
	struct buf *out;
	const char *label;
	size_t column; /* 0 before the first item */
};

static void list_add(struct list *list, const char *item)
{
	if (list->column && list->column + 2 + strlen(item) <= SCREEN_WIDTH) {
		buf_adds(list->out, "  ");
		list->column += 2;
	} else {
		buf_printf(list->out, "%s%-*s", list->column ? "\n" : "", LABEL_WIDTH,
			   list->column ? "" : list->label);
		list->column = LABEL_WIDTH;
	}
	buf_adds(list->out, item);
	list->column += strlen(item);
}

static void list_end(const struct list *list)
{
	if (list->column)
		buf_addc(list->out, '\n');
}

static void add_levels(const struct group_table *levels, struct buf *out)
{
	struct list list = { out, "Levels" };

	for (int level = LEVEL_FATAL; level >= 0; level--) {
		uint64_t lines = levels->at[level].lines;
		AUTO_FREE char *item = xprintf("%s %s", level_name(level), human_count(lines).text);

		if (lines)
			list_add(&list, item);
	}
	list_end(&list);
}

void summary_add_totals(const struct summary *s, struct buf *out)
{
	const struct histogram *h = &s->histogram;

	if (!h->total.lines) {
		buf_adds(out, "\nNo line is selected.\n");
		return;
	}
	buf_printf(out, "\n%-*s%s (%s)", LABEL_WIDTH, "Lines", human_count(h->total.lines).text,
		   human_bytes(s->selection->total.bytes_end).text);
	if (h->untimed)
		buf_printf(out, ", %s without a time",
			   h->buckets ? human_count(h->untimed).text : "all");
	buf_addc(out, '\n');
	if (h->buckets) {
		AUTO_FREE char *period =
			period_label(h->total.first / MICROS, h->total.last / MICROS);
		size_t start = out->len;

		screen_wrap(out, slice_of(period), LABEL_WIDTH, 2);
		memcpy(out->at + start, S("Time").ptr, S("Time").len);
	}
	add_levels(&h->groups.levels, out);
}

/* The values with most lines; ties go by name, so that the order of ingest does not matter. */
struct leaders {
	const char *noun;
	size_t values, len;
	struct top_value {
		uint64_t lines;
		struct buf name;
	} at[LEADERS + 1]; /* the last is for a candidate */
};

static void leaders_release(struct leaders *l)
{
	for (size_t i = 0; i < COUNT_OF(l->at); i++)
		buf_release(&l->at[i].name);
}

/* Counts a value, and tells whether its name is worth finding. */
static bool leaders_count(struct leaders *l, uint64_t lines)
{
	l->values += lines > 0;
	return lines && lines >= l->at[LEADERS - 1].lines;
}

static void leaders_offer(struct leaders *l, uint64_t lines, struct slice name)
{
	l->at[l->len].lines = lines;
	buf_set(&l->at[l->len].name, name);
	for (size_t i = l->len; i; i--) {
		struct top_value above = l->at[i - 1];

		if (above.lines > lines ||
		    (above.lines == lines && slice_compare(buf_slice(&above.name), name) < 0))
			break;
		l->at[i - 1] = l->at[i];
		l->at[i] = above;
	}
	l->len = MIN(l->len + 1, LEADERS);
}

/* Rounded, but never to nothing or to everything. */
static struct label share(uint64_t part, uint64_t whole)
{
	unsigned percent = (unsigned)((200 * part + whole) / (2 * whole));
	struct label label = { "<1%" };

	if (percent == 100 && part < whole)
		return (struct label){ ">99%" };
	if (percent)
		snprintf(label.text, sizeof(label.text), "%u%%", percent);
	return label;
}

static char *heading_of(const struct leaders *l, size_t shown)
{
	return l->values > shown
		       ? xprintf("%s (top %zu of %s)", l->noun, shown, human_count(l->values).text)
		       : xstrdup(l->noun);
}

/* A leader's lines and share. Gives how many columns that took. */
static size_t add_numbers(struct buf *out, const struct leaders *l, size_t rank, uint64_t total)
{
	size_t start = out->len;

	buf_printf(out, "  %*s %*s  ", (int)strlen(human_count(l->at[0].lines).text),
		   human_count(l->at[rank].lines).text, SHARE_WIDTH,
		   share(l->at[rank].lines, total).text);
	return out->len - start;
}

/* COLUMN columns of one row; row 0 is the heading. */
static void add_leader(struct buf *out, const struct leaders *l, size_t row, uint64_t total)
{
	if (!row) {
		AUTO_FREE char *heading = heading_of(l, l->len);

		buf_printf(out, "%-*s", COLUMN, heading);
	} else if (row <= l->len) {
		size_t room = COLUMN - add_numbers(out, l, row - 1, total);

		screen_repeat(out, " ",
			      room - screen_fit_end(out, buf_slice(&l->at[row - 1].name), room));
	} else {
		screen_repeat(out, " ", COLUMN);
	}
}

static int add_templates(const struct summary *s, struct buf *out, struct error *err)
{
	const struct group_table *rows = &s->histogram.groups.templates;
	AUTO_DROP const struct templates *templates = NULL;
	AUTO(leaders_release) struct leaders top = { "Templates" };

	TRY(templates_get(s->selection->snapshot, &templates, err));
	for (uint32_t id = 1; id < rows->len; id++)
		if (leaders_count(&top, rows->at[id].lines))
			leaders_offer(&top, rows->at[id].lines, template_text(templates, id));

	size_t shown = MIN(top.len, TEMPLATE_LEADERS);
	AUTO_FREE char *heading = heading_of(&top, shown);

	if (shown)
		buf_printf(out, "\n%s\n", heading);
	for (size_t rank = 0; rank < shown; rank++) {
		size_t room = SCREEN_WIDTH - add_numbers(out, &top, rank, s->histogram.total.lines);

		screen_fit(out, buf_slice(&top.at[rank].name), room);
		screen_end_row(out);
	}
	return 0;
}

int summary_add_leaders(const struct summary *s, struct buf *out, struct error *err)
{
	const struct snapshot *snapshot = s->selection->snapshot;
	const struct group_counts *groups = &s->histogram.groups;
	AUTO(leaders_release) struct leaders hosts = { "Hosts" };
	AUTO(leaders_release) struct leaders sources = { "Sources" };
	AUTO_BUF source = { 0 };

	for (uint32_t id = 1; id < groups->hosts.len; id++)
		if (leaders_count(&hosts, groups->hosts.at[id].lines))
			leaders_offer(&hosts, groups->hosts.at[id].lines,
				      group_counts_host(groups, snapshot, id));
	for (uint32_t id = 0; id < groups->sources.len; id++) {
		if (!leaders_count(&sources, groups->sources.at[id].lines))
			continue;
		TRY(source_name(snapshot, id, &source, err));
		leaders_offer(&sources, groups->sources.at[id].lines, buf_slice(&source));
	}
	for (size_t row = 0; sources.len && row <= MAX(hosts.len, sources.len); row++) {
		buf_adds(out, row ? "" : "\n");
		if (hosts.len) {
			add_leader(out, &hosts, row, s->histogram.total.lines);
			buf_adds(out, "  ");
		}
		add_leader(out, &sources, row, s->histogram.total.lines);
		screen_end_row(out);
	}
	return add_templates(s, out, err);
}

void summary_add_names(const struct entry *entries, struct buf *out)
{
	buf_addc(out, '\n');
	for (int unlisted = 0; unlisted < 2; unlisted++) {
		struct list list = { out, unlisted ? "Unlisted" : "Files" };

		for (const struct entry *e = entries; e->name; e++) {
			AUTO_FREE char *name =
				xprintf("%s%s", e->name, e->type->kind == NODE_DIR ? "/" : "");

			if (e->unlisted == unlisted)
				list_add(&list, name);
		}
		list_end(&list);
	}
}

/* As a line's time, host, level and message are. The journal's __CURSOR says nothing. */
static bool is_shown_already(struct slice field)
{
	const struct field_name *known = field_named(NULL, field);

	return slice_starts(field, S("__")) ||
	       (known && !known->vague && known->role != ROLE_PARENT);
}

/* The commonest that fit in one row. A sample of the lines is enough to tell. */
static int add_fields(const struct selection *selection, struct buf *out, struct error *err)
{
	AUTO_DROP struct selection *sample = NULL;
	AUTO(tally_free_p) struct tally *tally = tally_new();
	struct list list = { out, "Fields" };
	struct tally_row row;
	struct slice name;
	int found;

	TRY(per_sample(selection, &sample, err));
	TRY(per_count_lines(sample, (struct per_key){ .field = FIELD_NAMES }, tally, err));
	while ((found = tally_next(tally, &name, &row, err)) > 0) {
		AUTO_BUF item = { 0 };

		screen_fit(&item, name, FIELD_WIDTH);
		if (list.column && list.column + 2 + item.len > SCREEN_WIDTH - strlen("  ..."))
			break;
		if (!is_shown_already(name))
			list_add(&list, buf_string(&item));
	}
	if (found > 0)
		list_add(&list, "...");
	list_end(&list);
	return found;
}

/* A summary that is too long loses its empty rows, from the last one up. */
static void fit_screen(struct buf *out)
{
	size_t rows = 0;

	vec_each(c, out)
		rows += *c == '\n';
	for (size_t at = out->len - 1; at && rows > SCREEN_ROWS; at--) {
		if (out->at[at] == '\n' && out->at[at - 1] == '\n') {
			memmove(out->at + at - 1, out->at + at, out->len-- - at);
			rows--;
		}
	}
}

void summary_add_choices(const struct node_type *dir, struct buf *out)
{
	struct list list = { out, "Keys" };

	summary_add_names(dir->entries, out);
	for (const struct key *const *key = keys; *key; key++) {
		AUTO_FREE char *name = xprintf("by-%s", (*key)->name);

		if (key_applies(*key, dir))
			list_add(&list, name);
	}
	list_end(&list);
}

static int summary_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_SUMMARY s = { 0 };
	struct buf *out = rendering_text(rendering);

	TRY(summary_count(&s, node, err));
	screen_wrap(out, slice_of(node->parent->path), 0, PATH_ROWS);
	TRY(summary_add_node(node->parent, out, err));
	summary_add_totals(&s, out);
	TRY(add_fields(s.selection, out, err));
	summary_add_chart(&s, out);
	TRY(summary_add_leaders(&s, out, err));
	TRY(summary_add_changes(node, out, err));
	TRY(summary_add_examples(&s, out, err));
	summary_add_names(node->parent->type->entries, out);
	fit_screen(out);
	return 0;
}

const struct node_type summary_type = { NODE_FILE, .render = summary_render };
