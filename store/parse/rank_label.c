#include "parse/rank_label.h"

#include "base/alloc.h"
#include "parse/time/scan.h"

enum { LONGEST_RANK = 7, LONGEST_LABEL = 128 };

static bool take_rank(struct slice *in, struct rank_label *label)
{
	label->rank = slice_take_digits(in);
	if (label->rank.len > LONGEST_RANK)
		return false;
	while (label->rank.len > 1 && skip_char(&label->rank, '0'))
		continue;
	return label->rank.len;
}

struct slice take_label_name(struct slice *in)
{
	size_t n = 0;

	while (is_word(peek(*in, n)) || peek(*in, n) == '-' || peek(*in, n) == '.')
		n++;
	return slice_take(in, n);
}

/* An editor may have trimmed the space after the label of an empty line. */
static bool take_gap(struct slice *in)
{
	return skip_char(in, ' ') || !in->len || slice_eq(*in, S("\r"));
}

static bool take_number(struct slice *in, struct rank_label *label)
{
	skip_spaces(in);
	return take_rank(in, label) && skip_char(in, ':') && take_gap(in) && peek(*in, 0) != ':';
}

/* `resnet50 3: ` is a program's own text, so the host must be a full name or one of Cray's. */
static bool take_host_and_number(struct slice *in, struct rank_label *label)
{
	struct slice rest = label->host = take_label_name(in);
	struct slice part;

	if (!skip_char(in, ' ') || !take_number(in, label))
		return false;
	if (slice_skip(&rest, S("nid")) || slice_skip(&rest, S("x")))
		return count_digits(rest) >= 4;
	return slice_cut(&rest, '.', &part) && is_digit(part.ptr[part.len - 1]) &&
	       slice_cut(&rest, '.', &part) && is_letter(peek(rest, 0));
}

/* What follows `[` in Open MPI's tag. SageMaker writes `[1,mpirank:3,algo-1]<stdout>:`. */
static bool take_mpi_tag(struct slice *in, struct rank_label *label)
{
	struct slice rest = *in;

	take_label_name(&rest);
	if (skip_char(&rest, '@'))
		slice_take_digits(&rest);
	if (skip_char(&rest, ','))
		*in = rest;
	slice_skip(in, S("mpirank:"));
	if (!take_rank(in, label))
		return false;
	if (skip_char(in, ',') || slice_skip(in, S("]["))) {
		label->host = take_label_name(in);
		if (skip_char(in, ':'))
			take_label_name(in);
	}
	if (slice_eq(label->host, S("unknown")))
		label->host = S("");
	return slice_skip(in, S("]<stdout>:")) || slice_skip(in, S("]<stderr>:")) ||
	       slice_skip(in, S("]<stddiag>:"));
}

/* Takes the rest of a label that starts with `[`. */
static bool take_bracketed(struct slice *in, struct rank_label *label)
{
	struct slice rest = *in;
	struct slice role = slice_take(&rest, leading_letters(rest).len);
	bool is_torch = slice_eq(role, S("rank"));

	if (!take_rank(&rest, label) || !skip_char(&rest, ']') || slice_has(S("<["), peek(rest, 0)))
		return take_mpi_tag(in, label);
	*in = rest;
	if (!skip_char(in, ':'))
		return !role.len && take_gap(in);
	if (is_torch)
		skip_char(in, ' ');
	return is_torch || !role.len || slice_eq(role, S("default")) ||
	       slice_eq(role, S("trainer"));
}

/* Takes the rest of a label that starts with `(`. */
static bool take_process(struct slice *in, struct rank_label *label)
{
	struct slice rest = slice_head(*in, LONGEST_LABEL);
	struct slice inside;
	bool has_pid = false;

	if (!slice_cut(&rest, ')', &inside))
		return false;
	*in = slice_from(*in, inside.len + 1);
	for (struct slice word; slice_next(&inside, ' ', &word);) {
		has_pid |= slice_skip(&word, S("pid=")) && count_digits(word);
		if (slice_skip(&word, S("rank=")) && !take_rank(&word, label))
			return false;
	}
	return has_pid && take_gap(in);
}

static struct rank_label take_label(struct slice *line)
{
	struct rank_label label = { 0 };
	struct slice rest = *line;
	bool found;

	skip_spaces(&rest);
	if (skip_char(&rest, '['))
		found = take_bracketed(&rest, &label);
	else if (skip_char(&rest, '('))
		found = take_process(&rest, &label);
	else if (peek(*line, 0) >= 'a')
		found = take_host_and_number(&rest, &label);
	else
		found = take_number(&rest, &label);
	if (!found)
		return (struct rank_label){ 0 };
	label.text = slice_take(line, line->len - rest.len);
	return label;
}

/*
 * A quick test, since several readers ask about every line of a program's output, and most lines
 * start with a word.
 */
static inline bool may_have_label(struct slice line)
{
	size_t n = 0;

	while (peek(line, n) == ' ')
		n++;
	if (peek(line, n) == '[' || peek(line, n) == '(')
		return true;
	if (is_digit(peek(line, n)))
		return peek(line, n + count_digits(slice_from(line, n))) == ':';
	if (peek(line, 0) < 'a')
		return false;

	const char *space = memchr(line.ptr, ' ', MIN(line.len, LONGEST_LABEL));

	if (!space)
		return false;
	line = slice_between(space, slice_end(line));
	skip_spaces(&line);
	return peek(line, count_digits(line)) == ':';
}

struct rank_label rank_label_take(struct slice *line)
{
	return may_have_label(*line) ? take_label(line) : (struct rank_label){ 0 };
}

struct rank_label rank_label_take_all(struct slice *line)
{
	if (!may_have_label(*line))
		return (struct rank_label){ 0 };

	struct rank_label all = take_label(line);

	while (all.text.len && (peek(*line, 0) == '[' || peek(*line, 0) == '(')) {
		struct slice rest = *line;
		struct rank_label inner = rank_label_take(&rest);

		/* `[1] ` is also how R prints a value. */
		if (!inner.text.len || slice_ends(inner.text, S("] ")))
			break;
		*line = rest;
		all.text.len += inner.text.len;
		all.rank = inner.rank.len ? inner.rank : all.rank;
		all.host = inner.host.len ? inner.host : all.host;
	}
	return all;
}
