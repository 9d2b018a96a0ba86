/* Fits a quoted line into `why`, cut so that its telling part stays. */
#include <inttypes.h>

#include "fs/views/jobs/why.h"
#include "fs/views/screen.h"

enum { NUMBER_WIDTH = 12, BEFORE_MARK = 24, TEXT_INDENT = 2 };

static size_t columns_of(struct slice text)
{
	AUTO_BUF scratch = { 0 };

	return screen_fit(&scratch, text, SIZE_MAX);
}

/* Drops words from the start of `text`, up to a little before the clue's telling part. */
static struct slice from_near_mark(const struct clue *clue, struct slice text)
{
	const char *mark = clue->mark.ptr;

	if (mark - text.ptr <= BEFORE_MARK)
		return text;

	const char *start = mark - BEFORE_MARK;

	while (start < mark && start[-1] != ' ' && start[-1] != '|')
		start++;
	/* The telling part may be the end of a long name. */
	while (start > text.ptr && mark - start < 2L * BEFORE_MARK && is_word(start[-1]))
		start--;
	return slice_between(start, slice_end(text));
}

/* Whether the telling part, and as much as it needs after it, lies beyond that many bytes. */
static bool mark_is_beyond(const struct clue *clue, struct slice text, size_t bytes, size_t after)
{
	return clue->mark.len && clue->mark.ptr > text.ptr && text.len > bytes &&
	       (size_t)(slice_end(clue->mark) - text.ptr) + after > bytes;
}

/*
 * Takes one row of text. It ends after a clause, or else after a word, so that the reader can
 * search for its phrases.
 */
static struct slice take_row(struct slice *text, struct slice mark, size_t width)
{
	size_t most = MIN(text->len, width);
	size_t word = 0;

	while (most > 1 && (columns_of(slice_head(*text, most)) > width ||
			    (most < text->len && (text->ptr[most] & 0xc0) == 0x80)))
		most--;
	for (size_t end = most; most < text->len && end > width / 4; end--) {
		const char *at = text->ptr + end;

		if (*at != ' ' || (at > mark.ptr && at < slice_end(mark)))
			continue;
		if (slice_has(S(":.,;])"), at[-1]))
			return slice_take(text, end);
		word = MAX(word, end);
	}
	return slice_take(text, word ? word : most);
}

static void add_rows(struct buf *out, const struct clue *clue, size_t indent, size_t rows)
{
	size_t width = WHY_WIDTH - indent;
	struct slice text = clue->text;

	for (size_t row = 1; row <= rows && text.len; row++) {
		/* Of several rows, the first always shows how the line starts. */
		bool skips = (row > 1 || rows == 1) &&
			     mark_is_beyond(clue, text, (rows - row + 1) * (width - width / 8),
					    width / 2) &&
			     (row < rows || columns_of(text) > width);
		struct slice kept = skips ? from_near_mark(clue, text) : text;
		bool cut = kept.ptr != text.ptr;

		text = kept;
		screen_repeat(out, " ", indent);
		buf_adds(out, cut ? "…" : "");
		screen_fit(out, row < rows ? take_row(&text, clue->mark, width - cut) : text,
			   width - cut);
		screen_end_row(out);
		slice_take_space(&text);
	}
}

void why_quote(struct buf *out, const struct clue *clue, size_t indent, size_t rows)
{
	AUTO_FREE char *number = xprintf(":%" PRIu64, clue->number);
	size_t columns = indent + strlen(number) + TEXT_INDENT + columns_of(clue->text);

	screen_repeat(out, " ", indent);
	columns += screen_fit_end(out, clue->source, WHY_WIDTH - indent - NUMBER_WIDTH);
	buf_adds(out, number);
	if (columns > WHY_WIDTH) {
		screen_end_row(out);
		add_rows(out, clue, indent + TEXT_INDENT, rows);
		return;
	}
	screen_repeat(out, " ", TEXT_INDENT);
	screen_fit(out, clue->text, WHY_WIDTH);
	screen_end_row(out);
}
