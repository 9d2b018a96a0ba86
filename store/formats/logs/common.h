/*
 * store/formats/logs has the readers that find a log line's time, host and level, and where its
 * header ends. Each has a function that reads one line of plain text, and calls it through this
 * file: log_fits() tries it on the start of a file for the probe, and log_read() runs it on each
 * line, with colours and other debris taken off. Text that no other reader knows goes to general.c,
 * which learns from its first lines where the times stand (line_layout.h). Logs with named fields
 * are in structured/. What wraps a message, or is wrapped in one, is for layers/.
 */
#pragma once

#include "base/buf.h"
#include "base/byte_search.h"
#include "formats/reader.h"
#include "parse/level.h"

/*
 * Reads a line that is plain text, and returns whether it is typical of the format. It may fill in
 * `info` for a line that is not. `sink` is NULL while the head of a file is examined, and then
 * the level is of no interest.
 */
typedef bool plain_reader(const void *state, struct slice line, struct line_info *info,
			  struct sink *sink);

/*
 * Gives `read` the line without leading NULs, a BOM, a last CR and ANSI sequences, and makes its
 * findings refer to the line as it is.
 */
bool log_read(plain_reader *read, const void *state, struct slice line, struct line_info *info,
	      struct sink *sink);

/* Whether the text may have ANSI sequences or no-break spaces. */
bool log_needs_stripping(struct slice text);
/* Drops ANSI sequences, and turns no-break spaces into plain ones. */
void log_strip(struct buf *text);

/* Whether `head` is in the format of `read`, allowing for stray lines and continuation lines. */
bool log_fits(plain_reader *read, const void *state, const struct file_head *head);

/* A lasting copy of a host that does not lie in its line as it is. */
struct slice log_keep_host(struct slice host);

/* Ends the header of `line` where `message` starts. */
static inline void log_end_head(struct line_info *info, struct slice line, struct slice message)
{
	info->head_len = (uint32_t)(line.len - message.len);
}

static inline struct slice log_unindent(struct slice text)
{
	while (text.len && (*text.ptr == ' ' || *text.ptr == '\t'))
		text = slice_from(text, 1);
	return text;
}

/* Takes the next run of anything but blanks. */
static inline struct slice log_take_word(struct slice *in)
{
	struct slice text = log_unindent(*in);
	unsigned blanks = 0;
	size_t n = 0;

	while (!blanks && n + LANES <= text.len) {
		byte_lanes bytes = lanes_at(text.ptr + n);

		blanks = lanes_bits((bytes == ' ') | (bytes == '\t'));
		n += blanks ? (size_t)__builtin_ctz(blanks) : LANES;
	}
	while (!blanks && n < text.len && text.ptr[n] != ' ' && text.ptr[n] != '\t')
		n++;
	*in = slice_from(text, n);
	return slice_head(text, n);
}

static inline lane_flags log_clocks_at(const char *at)
{
	return lanes_between(lanes_at(at), '0', '9') & (lanes_at(at + 1) == ':') &
	       lanes_between(lanes_at(at + 2), '0', '9');
}

/* A quick test that most messages fail: whether digit, colon and digit stand near the start. */
static inline bool log_has_clock(struct slice text, size_t reach)
{
	return slice_has_sign(slice_head(text, reach + 2), 3, log_clocks_at);
}

/* Takes syslog's <PRI>. */
bool log_take_priority(struct slice *in, enum level *level);

/* Takes the kernel's seconds since boot: `[   12.345678]`. */
bool log_take_uptime(struct slice *in);
