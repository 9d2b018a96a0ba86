#include "jobs/why/printed_line.h"

#include "base/escape.h"
#include "parse/rank_label.h"
#include "parse/time/stamp.h"

static struct slice without_colours(struct slice raw, struct buf *scratch)
{
	if (!slice_has(raw, '\x1b'))
		return raw;
	scratch->len = 0;
	while (raw.len) {
		size_t escape = ansi_length(raw);
		struct slice taken = slice_take(&raw, MAX(escape, 1));

		if (!escape && *taken.ptr != '\x1b')
			buf_add(scratch, taken);
	}
	return scratch->len ? buf_slice(scratch) : raw;
}

/* As `ts` and log collectors put before every line. */
static void skip_time(struct slice *line)
{
	struct slice rest = *line;
	bool bracketed = slice_skip(&rest, S("["));
	struct slice fraction;
	struct stamp stamp;

	if (rest.len && is_digit(*rest.ptr) && stamp_take(&rest, &stamp, &fraction) &&
	    slice_skip(&rest, bracketed ? S("] ") : S(" ")))
		*line = rest;
}

static void take_label(struct printed_line *line)
{
	struct slice rest = line->indented;
	struct rank_label label = rank_label_take_all(&rest);
	uint64_t rank;

	/* Julia numbers its stack frames as ` [1] `. */
	if (slice_starts(label.text, S(" ")) && slice_ends(label.text, S("] ")))
		return;
	line->indented = rest;
	line->host = label.host;
	if (slice_to_u64(label.rank, &rank))
		line->rank = (int32_t)rank;
}

/* The side of a box counts as indentation, and so does what MATLAB puts before an error. */
static struct slice without_indentation(struct slice text)
{
	do
		slice_take_space(&text);
	while (slice_skip(&text, S("|")) || slice_skip(&text, S("│")) ||
	       slice_skip(&text, S("{\b")));
	return slice_trim(text);
}

struct printed_line printed_line_of(struct slice raw, struct buf *scratch)
{
	struct printed_line line = { .whole = without_colours(raw, scratch), .rank = NO_RANK };
	size_t first = 0;

	line.indented = line.whole;
	take_label(&line);
	skip_time(&line.indented);
	line.text = without_indentation(line.indented);
	while (first < line.text.len && !is_letter(line.text.ptr[first]) &&
	       !is_digit(line.text.ptr[first]))
		first++;
	if (first == line.text.len)
		line.text = slice_head(line.indented, 0);
	return line;
}
