/* `program` and `pid` from the tag of a syslog line: `Dec 25 11:44:23 cn04 sshd[812]: ...` */
#include "parse/fields/kind.h"
#include "parse/level.h"
#include "parse/time/stamp.h"

/* What a line's time says about the words after it. Other programs write `TIME Note:` too. */
enum tag_odds { TAG_NONE, TAG_IF_PROCESS, TAG_IF_HOST, TAG_LIKELY };

static void skip_priority(struct slice *in)
{
	struct slice rest = *in;

	if (slice_skip(&rest, S("<")) && slice_take_digits(&rest).len && slice_skip(&rest, S(">")))
		*in = rest;
}

static bool take_uptime(struct slice *in)
{
	if (!slice_skip(in, S("[")))
		return false;
	slice_take_space(in);
	return slice_take_digits(in).len && slice_skip(in, S(".")) && slice_take_digits(in).len &&
	       slice_skip(in, S("]"));
}

/* Loghub's Thunderbird has a label, an epoch, a date and a host before its line of syslog. */
static bool skip_thunderbird(struct slice *in)
{
	slice_take_word(in);
	if (!slice_skip(in, S(" ")) || slice_take_digits(in).len != strlen("1131566461"))
		return false;
	slice_take_word(in);
	slice_take_word(in);
	return slice_skip(in, S(" "));
}

static enum tag_odds take_time(struct slice *in)
{
	struct slice rest = *in;
	struct slice fraction;
	struct stamp stamp;

	if (stamp_take(in, &stamp, &fraction)) {
		if (is_letter(*rest.ptr))
			return stamp.kind == STAMP_UTC ? TAG_IF_HOST : TAG_LIKELY;
		return stamp.kind == STAMP_UTC && rest.len > 10 && rest.ptr[10] == 'T' ? TAG_IF_HOST
										: TAG_IF_PROCESS;
	}
	if (stamp_take_epoch(in, &stamp, &fraction) || take_uptime(in))
		return TAG_IF_PROCESS;
	*in = rest;
	return skip_thunderbird(in) && stamp_take(in, &stamp, &fraction) ? TAG_LIKELY : TAG_NONE;
}

/* RFC 5424: 1 TIME HOST PROGRAM PID, with a dash for what is unknown. */
static bool read_rfc5424(struct field_walk *walk, struct slice text)
{
	struct slice fraction;
	struct stamp stamp;

	if (!slice_skip(&text, S("1 ")) ||
	    !(stamp_take(&text, &stamp, &fraction) && stamp.kind == STAMP_UTC))
		return false;
	slice_take_word(&text);
	for (int i = 0; i < 2; i++) {
		struct slice word = slice_take_word(&text);

		if (!slice_eq(word, S("-")))
			field_found_plain(walk, i ? S("pid") : S("program"), word);
	}
	return true;
}

/* As in daemon.err, which some daemons write before the tag. */
static bool is_facility(struct slice word)
{
	struct slice facility;

	slice_chop(&word, S(">"));
	return slice_cut(&word, '.', &facility) && level_from_word(word);
}

struct syslog_tag {
	struct slice program, pid;
};

static bool split_tag(struct slice word, struct syslog_tag *tag)
{
	bool has_colon = slice_chop(&word, S(":"));
	bool has_pid = slice_cut(&word, '[', &tag->program) && slice_chop(&word, S("]")) &&
		       word.len && is_word(*word.ptr);

	tag->pid = has_pid ? word : S("");
	return tag->program.len && (has_colon || has_pid) && !slice_has(tag->program, '=');
}

struct slice read_tag_fields(struct field_walk *walk, struct slice text)
{
	struct slice rest = text;
	struct syslog_tag tag;
	bool has_host = false;

	if (*text.ptr == '{')
		return text;
	skip_priority(&rest);

	enum tag_odds odds = read_rfc5424(walk, rest) ? TAG_NONE : take_time(&rest);

	if (!odds || !slice_starts(rest, S(" ")))
		return text;
	for (struct slice word; !split_tag(word = slice_take_word(&rest), &tag);) {
		if (is_facility(word))
			continue;
		if (has_host || !word.len || !is_word(*word.ptr) || slice_has(word, '=') ||
		    (word.len > 2 && *word.ptr < 'a' && level_from_word(word)))
			return text;
		has_host = true;
	}

	bool is_process = tag.pid.len || slice_eq(tag.program, S("kernel"));

	if (odds == TAG_LIKELY || (has_host && (odds == TAG_IF_HOST || is_process))) {
		field_found_plain(walk, S("program"), tag.program);
		field_found_plain(walk, S("pid"), tag.pid);
	}
	return text;
}
