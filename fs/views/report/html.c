#include "fs/views/report/html.h"

#include <math.h>
#include <stdio.h>

#include "fs/views/screen.h"
#include "fs/views/svg.h"

static const char style[] =
	"body{font:15px/1.45 system-ui,'Segoe UI',Helvetica,Arial,sans-serif;color:#222;"
	"background:#fff;max-width:960px;margin:0 auto;padding:32px 20px}\n"
	"h1{font-size:28px;margin:0;overflow-wrap:anywhere}\n"
	"h2{font-size:20px;margin:40px 0 8px;padding-bottom:4px;border-bottom:2px solid #222}\n"
	"h3{font-size:15px;margin:24px 0 4px}\n"
	"h2,h3{break-after:avoid}\n"
	"p{margin:6px 0}\n"
	"li{margin:4px 0;overflow-wrap:anywhere}\n"
	".note{color:#666;font-size:13px}\n"
	".tiles{display:flex;flex-wrap:wrap;gap:10px;margin:24px 0}\n"
	".tile{flex:1 1 120px;background:#f3f6f8;border-radius:6px;padding:12px 14px}\n"
	".tile b{display:block;font-size:24px;line-height:1.25;white-space:nowrap}\n"
	".tile span{display:block;color:#666;font-size:13px}\n"
	".scroll{overflow-x:auto}\n"
	"table{border-collapse:collapse;width:100%;font-size:14px}\n"
	"th{color:#666;font-weight:normal;font-size:13px;border-bottom:1px solid #999}\n"
	"th,td{text-align:left;padding:4px 14px 4px 0;vertical-align:top}\n"
	"td{border-bottom:1px solid #e4e4e4}\n"
	"th:first-child{min-width:110px}\n"
	".n{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}\n"
	".bar{width:22%;min-width:80px;vertical-align:middle}\n"
	".bar div{height:12px}\n"
	"svg{display:block;width:100%;height:auto}\n"
	"svg,tr,.tiles{break-inside:avoid}\n"
	"*{print-color-adjust:exact;-webkit-print-color-adjust:exact}\n";

void html_open_page(struct buf *out, struct slice title)
{
	buf_adds(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		      "<meta http-equiv=\"Content-Security-Policy\" "
		      "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
		      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		      "<title>");
	markup_add_text(out, title);
	buf_printf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1>", style);
	markup_add_text(out, title);
	buf_adds(out, "</h1>\n");
}

void html_close_page(struct buf *out)
{
	buf_adds(out, "</body>\n</html>\n");
}

/* <bdi> keeps a right-to-left name from turning the words around it. */
void html_add_text(struct buf *out, struct slice text, size_t columns)
{
	AUTO_BUF fitted = { 0 };

	screen_fit(&fitted, text.len ? text : S("(not known)"), columns);
	buf_adds(out, "<bdi>");
	markup_add_text(out, buf_slice(&fitted));
	buf_adds(out, "</bdi>");
}

void html_open_table(struct buf *out, const char *headings)
{
	struct slice rest = slice_of(headings);
	struct slice heading;

	buf_adds(out, "<div class=\"scroll\"><table>\n<tr>");
	for (bool more = true; more;) {
		more = slice_cut(&rest, '|', &heading);
		buf_adds(out, slice_skip(&heading, S(">")) ? "<th class=\"n\">" : "<th>");
		buf_add(out, heading);
		buf_adds(out, "</th>");
	}
	html_close_row(out);
}

void html_close_table(struct buf *out)
{
	buf_adds(out, "</table></div>\n");
}

void html_open_row(struct buf *out)
{
	buf_adds(out, "<tr>");
}

void html_close_row(struct buf *out)
{
	buf_adds(out, "</tr>\n");
}

void html_text_cell(struct buf *out, struct slice text, size_t columns)
{
	buf_adds(out, "<td>");
	html_add_text(out, text, columns);
	buf_adds(out, "</td>");
}

void html_number_cell(struct buf *out, struct label number)
{
	buf_adds(out, "<td class=\"n\">");
	markup_add_text(out, slice_of(number.text));
	buf_adds(out, "</td>");
}

static double as_percent(double share)
{
	return share > 0 ? 100 * fmin(share, 1) : 0;
}

void html_bar_cell(struct buf *out, double length, const char *colour, double part,
		   const char *part_colour)
{
	buf_printf(out, "<td class=\"bar\"><div style=\"width:%.1f%%;background:%s\">",
		   as_percent(length), colour);
	if (part > 0)
		buf_printf(out, "<div style=\"width:%.1f%%;background:%s\"></div>",
			   as_percent(part), part_colour);
	buf_adds(out, "</div></td>");
}

void html_add_rest(struct buf *out, size_t count, const char *where)
{
	if (count)
		buf_printf(out, "<p class=\"note\">And %s more%s.</p>\n", human_count(count).text,
			   where);
}

struct label percent_label(double part, double whole)
{
	struct label label = { "under 0.1%" };

	if (whole <= 0)
		return NO_FIGURE;

	double percent = 100 * part / whole;

	if (percent == 0 || percent >= 0.1)
		snprintf(label.text, sizeof(label.text), "%.*f%%",
			 (percent > 0 && percent < 9.95) || (percent >= 99.5 && percent < 100),
			 percent);
	return label;
}
