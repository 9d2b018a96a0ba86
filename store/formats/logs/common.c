#include "formats/logs/common.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "base/escape.h"

enum {
	PLAIN_LIMIT = 1024, /* how much of a coloured line is read */
	KEPT_HOST_LIMIT = 100000,
	STRAY_LINES = 2,
	HIGHEST_PRIORITY = 191,
	LONGEST_UPTIME = 1000000000, /* more seconds count from 1970 */
};

/* Text that went through mail or a web page has these for some of its spaces. */
#define NO_BREAK_SPACE S("\xc2\xa0")

/* The start of a line without its ANSI sequences, and with plain spaces. */
struct plain {
	char text[PLAIN_LIMIT];
	const char *origin[PLAIN_LIMIT]; /* where each byte is in the line */
	size_t len;
};

static inline lane_flags strippable_at(const char *at)
{
	return (lanes_at(at) == '\x1b') | (lanes_at(at) == (unsigned char)*NO_BREAK_SPACE.ptr);
}

bool log_needs_stripping(struct slice text)
{
	return text.len < LANES ? slice_has(text, '\x1b') || slice_has(text, *NO_BREAK_SPACE.ptr)
				: slice_has_sign(text, 1, strippable_at);
}

/* Takes an ANSI sequence and returns false, or takes a character and gives its plain byte. */
static inline bool take_plain(struct slice *in, char *byte)
{
	size_t colour = *in->ptr == '\x1b' ? ansi_length(*in) : 0;

	if (colour) {
		*in = slice_from(*in, colour);
		return false;
	}
	if (slice_skip(in, NO_BREAK_SPACE))
		*byte = ' ';
	else
		*byte = *slice_take(in, 1).ptr;
	return true;
}

void log_strip(struct buf *text)
{
	struct slice rest = buf_slice(text);

	for (text->len = 0; rest.len;)
		text->len += take_plain(&rest, &text->at[text->len]);
}

static void strip_colours(struct plain *plain, struct slice line)
{
	plain->len = 0;
	while (line.len && plain->len < PLAIN_LIMIT)
		if (take_plain(&line, &plain->text[plain->len]))
			plain->origin[plain->len++] = line.ptr - 1;
}

/* The same bytes in the line, or nothing if an ANSI sequence divides them there. */
static struct slice in_line(const struct plain *plain, struct slice part)
{
	if (!part.len)
		return (struct slice){ 0 };

	size_t at = (size_t)(part.ptr - plain->text);
	struct slice span = slice_between(plain->origin[at], plain->origin[at + part.len - 1] + 1);

	return span.len == part.len ? span : (struct slice){ 0 };
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

struct slice log_keep_host(struct slice host)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static void *names;
	static size_t count;
	char *copy = slice_dup(host);

	pthread_mutex_lock(&lock);

	void *node = count < KEPT_HOST_LIMIT ? tsearch(copy, &names, compare_names)
					     : tfind(copy, &names, compare_names);
	const char *kept = node ? *(char **)node : "";

	count += kept == copy;
	pthread_mutex_unlock(&lock);
	if (kept != copy)
		free(copy);
	return slice_of(kept);
}

static bool read_coloured(plain_reader *read, const void *state, struct slice line,
			  struct line_info *info, struct sink *sink)
{
	struct plain plain;

	strip_colours(&plain, line);

	bool typical = read(state, (struct slice){ plain.text, plain.len }, info, sink);
	struct slice host = in_line(&plain, info->host);

	/* `grep --color` may leave a name partly coloured. */
	info->host = host.len == info->host.len ? host : log_keep_host(info->host);
	info->fraction = in_line(&plain, info->fraction);
	if (info->head_len)
		info->head_len = (uint32_t)(plain.origin[info->head_len - 1] + 1 - line.ptr);
	return typical;
}

bool log_read(plain_reader *read, const void *state, struct slice line, struct line_info *info,
	      struct sink *sink)
{
	struct slice text = line_content(line);
	uint32_t skipped = (uint32_t)(text.ptr - line.ptr);
	bool typical = log_needs_stripping(slice_head(text, PLAIN_LIMIT))
			       ? read_coloured(read, state, text, info, sink)
			       : read(state, text, info, sink);

	if (info->head_len)
		info->head_len += skipped;
	return typical;
}

static bool starts_with_time(UNUSED const void *state, struct slice line,
			     UNUSED struct line_info *info, UNUSED struct sink *sink)
{
	slice_skip(&line, S("["));
	return stamp_take(&line, &(struct stamp){ 0 }, &(struct slice){ 0 });
}

static bool shows_typical_line(plain_reader *read, const void *state, const struct file_head *head)
{
	vec_each(line, &head->sample)
		if (log_read(read, state, *line, &(struct line_info){ 0 }, NULL))
			return true;
	return false;
}

bool log_fits(plain_reader *read, const void *state, const struct file_head *head)
{
	struct slice rest = head->text;
	size_t typical = 0;
	size_t foreign = 0; /* with a time in another format */
	size_t bare = 0;
	size_t leading = 0;

	if (!shows_typical_line(read, state, head))
		return false;
	for (struct slice line; slice_next(&rest, '\n', &line);) {
		if (log_read(read, state, line, &(struct line_info){ 0 }, NULL)) {
			typical++;
		} else if (slice_trim(line).len && !is_space(*line.ptr)) {
			bool timed = log_read(starts_with_time, NULL, line,
					      &(struct line_info){ 0 }, NULL);

			foreign += timed;
			bare += !timed;
			leading += !typical;
		}
	}
	/* A few such lines far into other text are a quotation. */
	return typical && typical >= foreign && (leading <= STRAY_LINES || typical * 2 > bare);
}

bool log_take_priority(struct slice *in, enum level *level)
{
	struct slice rest = *in;
	uint64_t priority;

	if (!slice_skip(&rest, S("<")) || !slice_take_u64(&rest, &priority) ||
	    priority > HIGHEST_PRIORITY || !slice_skip(&rest, S(">")))
		return false;
	*level = level_from_priority(priority);
	*in = rest;
	return true;
}

bool log_take_uptime(struct slice *in)
{
	struct slice rest = *in;
	struct slice inside;
	uint64_t number;

	if (!slice_skip(&rest, S("[")) || !slice_cut(&rest, ']', &inside))
		return false;
	inside = log_unindent(inside);
	/* dmesg --show-delta and --reltime. */
	if (slice_skip(&inside, S("<")) || slice_skip(&inside, S("+")))
		inside = log_unindent(inside);
	if (!slice_take_u64(&inside, &number) || number >= LONGEST_UPTIME ||
	    !slice_skip(&inside, S(".")))
		return false;

	size_t length = inside.len;

	if (!slice_take_u64(&inside, &number) || length - inside.len != 6 ||
	    (inside.len && !slice_ends(inside, S(">"))))
		return false;
	*in = rest;
	return true;
}
