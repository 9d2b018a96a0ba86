/* A box plot with a row for each group, and its count, median, p95 and maximum beside it. */
#include <math.h>

#include "base/units.h"
#include "fs/views/groups.h"
#include "fs/views/plot_scale.h"
#include "fs/views/screen.h"
#include "fs/views/svg.h"

enum { WIDTH = 960, MARGIN = 24, TOP = 96, FOOT = 68, LEFT = 250, RIGHT = 660, COLUMN_WIDTH = 66 };
enum { PITCH = 22, LABEL_PITCH = 16, LEAST_PITCH = 2, LABELLED_ROWS = 40 };
enum { NAME_COLUMNS = 30, NOTE_COLUMNS = 80 };

#define BOX_COLOUR "#9ccbe8"
#define TAIL_COLOUR "#0072b2"
#define FAR_COLOUR "#b5b5b5"
#define MEDIAN_COLOUR "#b03a00"

struct box {
	char *name;
	uint64_t count;
	double at[QUANTILE_COUNT];
};

struct box_plot {
	VEC(struct box) boxes;
	uint64_t groups, numbers; /* also those that are not drawn */
	struct plot_scale scale;
	double pitch;
};

static void box_plot_release(struct box_plot *plot)
{
	vec_each(box, &plot->boxes)
		free(box->name);
	vec_release(&plot->boxes);
}

static int gather(struct box_plot *plot, struct grouped_stats *stats, size_t most,
		  struct error *err)
{
	struct distribution d;
	struct slice name;
	int found;

	while ((found = grouped_stats_next(stats, &name, &d, err)) > 0) {
		plot->numbers += d.count;
		if (plot->groups++ >= most)
			continue;

		AUTO_BUF label = { 0 };

		screen_fit(&label, name.len ? name : S("NA"), NAME_COLUMNS);
		vec_push(&plot->boxes, (struct box){ xstrdup(buf_string(&label)), d.count });
		for (size_t i = 0; i < QUANTILE_COUNT; i++)
			vec_last(&plot->boxes)->at[i] = plot_real(d.quantiles[i]);
	}
	return found;
}

/* One far maximum would squeeze all boxes into a corner, so the axis may end before it. */
static struct plot_scale choose_scale(const struct box_plot *plot)
{
	double least = 0;
	double usual = 0;
	double most = 0;

	vec_each(box, &plot->boxes) {
		least = fmin(least, box->at[Q_MIN]);
		usual = fmax(usual, box->at[Q_95]);
		most = fmax(most, box->at[Q_MAX]);
	}
	return plot_scale_of(least, usual > 0 && most > 2 * usual ? 1.1 * usual : most);
}

static double x_of(const struct box_plot *plot, double value)
{
	return LEFT + round((RIGHT - LEFT) * fmin(plot_scale_share(&plot->scale, value), 1));
}

static void draw_span(struct buf *out, double from, double to, double middle, double height,
		      const char *colour, const char *tip)
{
	svg_rect(out, (struct svg_point){ from, middle - height / 2 },
		 (struct svg_point){ fmax(to - from, 1), height }, colour, tip);
}

static void draw_box(struct buf *out, const struct box_plot *plot, const struct box *box, double y)
{
	double height = fmax(round(plot->pitch * 0.32) * 2, LEAST_PITCH);
	double x[QUANTILE_COUNT];
	AUTO_FREE char *tip =
		xprintf("%s: median %s", box->name, human_amount(box->at[Q_MEDIAN]).text);

	for (size_t i = 0; i < QUANTILE_COUNT; i++)
		x[i] = x_of(plot, box->at[i]);
	draw_span(out, x[Q_MIN], x[Q_MAX], y + 0.5, 1, FAR_COLOUR, NULL);
	draw_span(out, x[Q_75], x[Q_95], y + 0.5, height > 6 ? 3 : 1, TAIL_COLOUR, NULL);
	draw_span(out, x[Q_25], x[Q_75], y, height, BOX_COLOUR, tip);
	draw_span(out, x[Q_MEDIAN] - 1, x[Q_MEDIAN] + 1, y, height, MEDIAN_COLOUR, tip);
	if (box->at[Q_MAX] > plot->scale.high && plot->pitch >= LABEL_PITCH / 2.0)
		svg_text(out, (struct svg_point){ RIGHT + 2, y + 4 }, &svg_faint_left, "›");
}

static void draw_cells(struct buf *out, const char *name, const char *const cells[4], double y,
		       const struct svg_font *font)
{
	svg_text(out, (struct svg_point){ LEFT - 10, y }, font, name);
	for (int i = 0; i < 4; i++)
		svg_text(out, (struct svg_point){ WIDTH - MARGIN - (3 - i) * COLUMN_WIDTH, y },
			 font, cells[i]);
}

static void draw_labels(struct buf *out, const struct box *box, double y)
{
	const struct label cells[] = {
		box->count < 10000000 ? human_count(box->count) : human_amount((double)box->count),
		human_amount(box->at[Q_MEDIAN]),
		human_amount(box->at[Q_95]),
		human_amount(box->at[Q_MAX]),
	};

	draw_cells(out, box->name,
		   (const char *[]){ cells[0].text, cells[1].text, cells[2].text, cells[3].text },
		   y + 4, &svg_right);
}

static void draw_axis(struct buf *out, const struct box_plot *plot, double bottom)
{
	for (size_t i = 0; i <= plot_scale_steps(&plot->scale); i++) {
		double value = plot_scale_tick(&plot->scale, i);
		double x = x_of(plot, value) + 0.5;

		svg_line(out, (struct svg_point){ x, TOP - 4 }, (struct svg_point){ x, bottom + 4 },
			 SVG_GRID);
		svg_text(out, (struct svg_point){ x, bottom + 20 }, &svg_faint_centred,
			 human_amount(value).text);
	}
}

static void draw_legend(struct buf *out, double y)
{
	static const struct {
		double width, height;
		const char *colour, *text;
	} marks[] = {
		{ 2, 14, MEDIAN_COLOUR, "median" },
		{ 22, 14, BOX_COLOUR, "middle half" },
		{ 22, 3, TAIL_COLOUR, "up to p95" },
		{ 22, 1, FAR_COLOUR, "minimum to maximum" },
	};
	double x = LEFT;

	for (size_t i = 0; i < COUNT_OF(marks); i++) {
		draw_span(out, x, x + marks[i].width, y, marks[i].height, marks[i].colour, NULL);
		x += marks[i].width + 6;
		svg_text(out, (struct svg_point){ x, y + 4 }, &svg_faint_left, marks[i].text);
		x += 7 * (double)strlen(marks[i].text) + 16;
	}
}

static void draw_head(struct buf *out, const struct box_plot *plot,
		      const struct groups_picture *picture, int height)
{
	AUTO_BUF text = { 0 };

	screen_fit(&text, picture->quantity, NAME_COLUMNS + 10);
	buf_adds(&text, " per ");
	screen_fit(&text, picture->key, NAME_COLUMNS);
	svg_open(out, WIDTH, height, buf_string(&text));
	svg_text(out, (struct svg_point){ MARGIN, 34 }, &svg_title, buf_string(&text));
	text.len = 0;
	buf_printf(&text, "%s number%s in %s group%s", human_count(plot->numbers).text,
		   plural(plot->numbers), human_count(plot->groups).text, plural(plot->groups));
	if (plot->groups > plot->boxes.len)
		buf_printf(&text, ", of which the first %zu are drawn", plot->boxes.len);
	buf_adds(&text, picture->note.len ? "; " : "");
	screen_fit(&text, picture->note, NOTE_COLUMNS);
	svg_text(out, (struct svg_point){ MARGIN, 56 }, &svg_faint_left, buf_string(&text));
}

static void draw_rows(struct buf *out, const struct box_plot *plot, struct slice key, double bottom)
{
	size_t labelled_every = (size_t)ceil(LABEL_PITCH / plot->pitch);
	AUTO_BUF heading = { 0 };

	screen_fit(&heading, key, NAME_COLUMNS);
	draw_cells(out, buf_string(&heading), (const char *[]){ "count", "median", "p95", "max" },
		   TOP - 10, &svg_faint_right);
	draw_axis(out, plot, bottom);
	for (size_t i = 0; i < plot->boxes.len; i++) {
		double y = TOP + plot->pitch * (double)i + round(plot->pitch / 2);

		draw_box(out, plot, &plot->boxes.at[i], y);
		if (i % labelled_every == 0)
			draw_labels(out, &plot->boxes.at[i], y);
	}
	draw_legend(out, bottom + 46);
}

int groups_write_picture(struct rendering *rendering, struct grouped_stats *stats,
			 const struct groups_picture *picture, struct error *err)
{
	AUTO(box_plot_release) struct box_plot plot = { 0 };
	struct buf *out = rendering_text(rendering);

	TRY(gather(&plot, stats, picture->most_rows ? picture->most_rows : LABELLED_ROWS, err));
	plot.scale = choose_scale(&plot);
	plot.pitch = floor(PITCH * LABELLED_ROWS / fmax((double)plot.boxes.len, LABELLED_ROWS));
	plot.pitch = fmax(plot.pitch, LEAST_PITCH);

	double bottom = TOP + plot.pitch * (double)plot.boxes.len;

	draw_head(out, &plot, picture, (int)bottom + (plot.boxes.len ? FOOT : 0));
	if (plot.boxes.len)
		draw_rows(out, &plot, picture->key, bottom);
	svg_close(out);
	return 0;
}
