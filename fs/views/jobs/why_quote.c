/* Fits a quoted line into `why`, cut so that its telling part stays. */
#include <inttypes.h>

#include "fs/views/jobs/why.h"
#include "fs/views/screen.h"

enum { NUMBER_WIDTH = 12, AFTER_MARK = 40, TEXT_INDENT = 2 };

static size_t columns_of(struct slice text)
{
	AUTO_BUF scratch = { 0 };

	return screen_fit(&scratch, text, SIZE_MAX);
}

/* Drops words from the start until the telling part and a little more fit. */
static struct slice telling_part(const struct clue *clue, size_t width)
{
	struct slice text = clue->text;
	size_t mark = (size_t)(clue->mark.ptr - text.ptr);
	size_t end = MIN(mark + clue->mark.len + (clue->pattern ? width : AFTER_MARK), text.len);

	if (!clue->mark.len || end <= width)
		return text;

	size_t start = MIN(end - width + 1, mark);

	if (clue->pattern)
		start = MIN(start, mark - MIN(mark, AFTER_MARK / 2));
	while (start && start < mark && text.ptr[start - 1] != ' ' && text.ptr[start - 1] != '|')
		start++;
	return slice_from(text, start);
}

void why_quote(struct buf *out, const struct clue *clue, size_t indent)
{
	AUTO_FREE char *number = xprintf(":%" PRIu64, clue->number);
	size_t width = WHY_WIDTH - indent - TEXT_INDENT;
	size_t columns = columns_of(clue->text);
	struct slice text = columns <= width ? clue->text : telling_part(clue, width);
	bool cut = text.ptr != clue->text.ptr;

	screen_repeat(out, " ", indent);
	columns += screen_fit_end(out, clue->source, WHY_WIDTH - indent - NUMBER_WIDTH);
	buf_adds(out, number);

	bool beside = columns + strlen(number) <= width;

	buf_adds(out, beside ? "" : "\n");
	screen_repeat(out, " ", TEXT_INDENT + (beside ? 0 : indent));
	buf_adds(out, cut ? "…" : "");
	screen_fit(out, text, width - cut);
	screen_end_row(out);
}
