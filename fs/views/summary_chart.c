/* A histogram in block characters. */
#include "fs/views/screen.h"
#include "fs/views/summary.h"

enum { GUTTER = 12, ROWS = 5, EIGHTHS = 8, WIDEST_BAR = 8, MOST_TICKS = 9 };

struct summary_chart {
	const struct histogram *h;
	size_t bar; /* columns for each bucket */
};

/* Bars of the lines of level `least` or worse. One line is enough to show. */
static void add_bars(struct buf *out, const struct summary_chart *c, enum level least,
		     uint64_t rows)
{
	static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	uint64_t peak = MAX(histogram_peak(c->h, least), 1);
	size_t gap = c->bar > 2;

	for (uint64_t row = rows; row--;) {
		buf_printf(out, "%*s %s", GUTTER - 2, row + 1 == rows ? human_count(peak).text : "",
			   row + 1 == rows ? "┤" : "│");
		for (size_t bucket = 0; bucket < c->h->buckets; bucket++) {
			uint64_t height =
				(histogram_lines(c->h, bucket, least) * rows * EIGHTHS + peak - 1) /
				peak;

			height -= MIN(height, row * EIGHTHS);
			screen_repeat(out, blocks[MIN(height, EIGHTHS)], c->bar - gap);
			screen_repeat(out, " ", gap);
		}
		screen_end_row(out);
	}
}

static size_t column_of(const struct summary_chart *c, int64_t moment)
{
	const int64_t *edges = c->h->edges.at;
	size_t bucket = partition_point(i, c->h->buckets, edges[i + 1] <= moment);

	if (bucket == c->h->buckets)
		return bucket * c->bar;
	return bucket * c->bar + (size_t)(moment - edges[bucket]) * c->bar /
					 (size_t)(edges[bucket + 1] - edges[bucket]);
}

static bool labels_touch(const struct summary_chart *c, const struct time_axis *ticks)
{
	for (size_t i = 1; i < ticks->len; i++)
		if (column_of(c, ticks->at[i]) - column_of(c, ticks->at[i - 1]) <
		    strlen(time_axis_label(ticks, ticks->at[i]).text) + 2)
			return true;
	return false;
}

static struct time_axis choose_ticks(const struct summary_chart *c)
{
	for (size_t most = MOST_TICKS;; most--) {
		struct time_axis ticks = time_axis_ticks(&c->h->edges, most);

		if (most == 2 || !labels_touch(c, &ticks))
			return ticks;
		time_axis_release(&ticks);
	}
}

static void add_axis(struct buf *out, const struct summary_chart *c)
{
	size_t width = c->h->buckets * c->bar;
	AUTO_TIME_AXIS ticks = choose_ticks(c);
	AUTO_BUF labels = { 0 };
	size_t drawn = 0;

	buf_printf(out, "%*s└", GUTTER - 1, "");
	vec_each(moment, &ticks) {
		struct label label = time_axis_label(&ticks, *moment);
		size_t column = column_of(c, *moment);
		size_t start = GUTTER + column - strlen(label.text) / 2;

		if (column >= width || start <= labels.len)
			continue;
		screen_repeat(out, "─", column - drawn);
		buf_adds(out, "┬");
		drawn = column + 1;
		screen_repeat(&labels, " ", start - labels.len);
		buf_adds(&labels, label.text);
	}
	screen_repeat(out, "─", width - drawn);
	buf_printf(out, "\n%s\n", buf_string(&labels));
}

void summary_add_chart(const struct summary *s, struct buf *out)
{
	const struct histogram *h = &s->histogram;

	if (h->buckets < 2)
		return;

	const struct group_count *levels = h->groups.levels.at;
	struct summary_chart c = { h, MIN(CHART_WIDTH / h->buckets, WIDEST_BAR) };

	buf_printf(out, "\nLines per %s\n", h->edges.step->name);
	add_bars(out, &c, LEVEL_UNKNOWN, ROWS);
	add_axis(out, &c);
	if (histogram_peak(h, LEVEL_ERROR) &&
	    levels[LEVEL_ERROR].lines + levels[LEVEL_FATAL].lines < h->total.lines) {
		buf_adds(out, "Error or worse\n");
		add_bars(out, &c, LEVEL_ERROR, 1);
	}
}
