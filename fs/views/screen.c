#include "fs/views/screen.h"

#include <utf8proc.h>

#include "base/escape.h"

enum { MOST_READ = 16 << 10 }; /* bytes of a text; more than a screen can show */

/* The longest start of some valid UTF-8 that fits, and its *columns. */
static struct slice head_within(struct slice text, size_t width, size_t *columns)
{
	size_t len = 0;

	for (*columns = 0; len < text.len;) {
		utf8proc_int32_t code;
		utf8proc_ssize_t n = utf8proc_iterate((const uint8_t *)text.ptr + len,
						      (utf8proc_ssize_t)(text.len - len), &code);

		if (n <= 0 || *columns + (size_t)utf8proc_charwidth(code) > width)
			break;
		*columns += (size_t)utf8proc_charwidth(code);
		len += (size_t)n;
	}
	return slice_head(text, len);
}

size_t screen_fit(struct buf *out, struct slice text, size_t width)
{
	AUTO_BUF safe = { 0 };
	size_t columns;

	escape_terminal(&safe, slice_head(text, MOST_READ));
	if (head_within(buf_slice(&safe), width, &columns).len == safe.len) {
		buf_add(out, buf_slice(&safe));
		return columns;
	}
	buf_add(out, head_within(buf_slice(&safe), width - 1, &columns));
	buf_adds(out, "…");
	return columns + 1;
}

size_t screen_fit_end(struct buf *out, struct slice text, size_t width)
{
	AUTO_BUF safe = { 0 };
	size_t columns;
	size_t lost;

	escape_terminal(&safe, text);
	text = head_within(buf_slice(&safe), SIZE_MAX, &columns);
	if (columns <= width)
		return screen_fit(out, text, width);
	/* One column for the ellipsis, and one in case the cut meets a wide character. */
	text = slice_from(text, head_within(text, columns - width + 2, &lost).len);
	buf_adds(out, "…");
	return 1 + screen_fit(out, text, width - 1);
}

void screen_wrap(struct buf *out, struct slice text, size_t indent, size_t rows)
{
	screen_wrap_within(out, text, indent, rows, SCREEN_WIDTH);
}

void screen_wrap_within(struct buf *out, struct slice text, size_t indent, size_t rows,
			size_t screen)
{
	AUTO_BUF safe = { 0 };
	size_t width = screen - indent;
	size_t columns;

	escape_terminal(&safe, slice_head(text, MOST_READ));
	for (text = slice_trim(buf_slice(&safe)); text.len && rows; rows--) {
		struct slice row = rows > 1 ? head_within(text, width, &columns) : text;
		const char *space = row.len < text.len ? memrchr(row.ptr, ' ', row.len + 1) : NULL;

		if (space && (size_t)(space - row.ptr) > row.len / 2)
			row = slice_between(row.ptr, space);
		screen_repeat(out, " ", indent);
		screen_fit(out, row, width);
		screen_end_row(out);
		text = slice_trim(slice_from(text, row.len));
	}
}

void screen_repeat(struct buf *out, const char *text, size_t times)
{
	while (times--)
		buf_adds(out, text);
}

void screen_end_row(struct buf *out)
{
	while (out->len && out->at[out->len - 1] == ' ')
		out->len--;
	buf_addc(out, '\n');
}
