/* The layers that container runtimes and launchers put before each line of a program's output. */
#include "base/escape.h"
#include "formats/logs/layers/layer.h"
#include "formats/logs/line_layout.h"
#include "parse/rank_label.h"
#include "parse/time/scan.h"

/* An editor may have trimmed the space after the prefix of an empty line. */
static bool take_space_or_end(struct slice *in)
{
	return skip_char(in, ' ') || !in->len;
}

/* RFC 3339, with its zone. */
static bool take_runtime_time(struct slice *in, struct line_info *said)
{
	return peek(*in, 10) == 'T' && stamp_take(in, &said->stamp, &said->fraction) &&
	       said->stamp.kind == STAMP_UTC && take_space_or_end(in);
}

static bool enter_after_time(struct peeled_line *p, struct line_info *said, struct slice rest)
{
	log_end_head(said, p->message, rest);
	peeled_learn(p, said, false);
	peeled_enter(p, rest);
	return true;
}

/* Most lines that start with such a time name no stream, and this is quicker than reading it. */
static bool may_be_cri(struct slice text)
{
	return peek(text, 10) == 'T' && slice_find(text, S(" std"));
}

bool peel_cri(struct peeled_line *p)
{
	struct slice rest = p->message;
	struct line_info said = { 0 };

	if (!may_be_cri(rest) || !take_runtime_time(&rest, &said) ||
	    !(slice_skip(&rest, S("stdout ")) || slice_skip(&rest, S("stderr "))))
		return false;

	/* F for a full line and P for a part of one. The first runtimes wrote neither. */
	struct slice text = rest;

	if (take_one_of(&text, "FP") && take_space_or_end(&text))
		rest = text;
	return enter_after_time(p, &said, rest);
}

bool peel_timestamps(struct peeled_line *p)
{
	struct slice rest = p->message;
	struct line_info said = { 0 };

	return !p->info.stamp.kind && take_runtime_time(&rest, &said) &&
	       enter_after_time(p, &said, rest);
}

bool peel_pod(struct peeled_line *p)
{
	struct slice rest = p->message;

	if (!slice_skip(&rest, S("[pod/")) || !take_label_name(&rest).len || !skip_char(&rest, '/'))
		return false;

	struct slice container = take_label_name(&rest);

	if (!skip_char(&rest, ']') || !take_space_or_end(&rest))
		return false;
	peeled_learn_program(p, container, S(""));
	peeled_enter(p, rest);
	return true;
}

static void skip_colour(struct slice *in)
{
	if (peek(*in, 0) == '\x1b')
		*in = slice_from(*in, ansi_length(*in));
}

/* The name is padded to the longest. On a terminal it is coloured, up to the bar or its space. */
bool peel_compose(struct peeled_line *p)
{
	struct slice rest = p->message;

	skip_colour(&rest);
	if (peek(rest, 0) < 'a')
		return false;

	struct slice name = take_label_name(&rest);

	if (!name.len || !skip_spaces(&rest) || !skip_char(&rest, '|') || level_from_word(name))
		return false;
	skip_colour(&rest);
	if (!take_space_or_end(&rest))
		return false;
	if (*p->message.ptr == '\x1b' && slice_starts(rest, S("\x1b[0m")))
		skip_colour(&rest);
	peeled_learn_program(p, name, S(""));
	peeled_enter(p, rest);
	return true;
}

bool peel_node(struct peeled_line *p)
{
	struct slice rest = p->message;
	struct line_info said = { .host = take_label_name(&rest) };

	if (!skip_char(&rest, ':') || !take_space_or_end(&rest) || !is_node_name(said.host))
		return false;
	peeled_learn(p, &said, false);
	peeled_enter(p, rest);
	return true;
}

bool peel_rank(struct peeled_line *p)
{
	struct slice rest = p->message;
	struct rank_label label = rank_label_take_all(&rest);

	if (!label.text.len)
		return false;
	peeled_learn(p, &(struct line_info){ .host = label.host }, false);
	p->rank = p->decoded_count ? S("") : label.rank;
	peeled_enter(p, rest);
	return true;
}
