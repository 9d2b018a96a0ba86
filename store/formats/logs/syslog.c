/* Syslog files and journalctl's short forms: `[<PRI>]TIME [HOST] TAG: message`, and RFC 5424. */
#include <stdlib.h>

#include "formats/logs/common.h"
#include "parse/time/month_names.h"

struct syslog {
	bool hostless; /* most lines have their tag straight after the time */
};

/* How much a line's parts must look like syslog's before we believe that they are. */
enum syslog_evidence {
	EVIDENCE_NONE,
	EVIDENCE_TAG,     /* `name:` */
	EVIDENCE_PROCESS, /* `name[123]:` or `kernel:` */
};

static enum syslog_evidence evidence_of(struct slice tag)
{
	if (!slice_chop(&tag, S(":")) || !tag.len)
		return EVIDENCE_NONE;
	if (slice_eq(tag, S("kernel")) || (*tag.ptr != '[' && slice_chop(&tag, S("]")) && tag.len &&
					   is_digit(tag.ptr[tag.len - 1])))
		return EVIDENCE_PROCESS;
	return *tag.ptr == '[' ? EVIDENCE_NONE : EVIDENCE_TAG;
}

/* A tag may have a second word, and syslogd's own note has none. */
static enum syslog_evidence evidence_of_message(struct slice message)
{
	if (slice_starts(message, S(" last message repeated ")))
		return EVIDENCE_TAG;

	struct slice first = log_take_word(&message);
	enum syslog_evidence evidence = evidence_of(first);

	if (evidence)
		return evidence;
	if (!first.len || !is_letter(*first.ptr) || level_from_word(first))
		return EVIDENCE_NONE;

	struct slice second = log_take_word(&message);

	/* `Microsoft Word[912]:` and `launchd[1] (agent):` */
	return evidence_of(second) == EVIDENCE_PROCESS ||
			       (slice_ends(first, S("]")) && slice_ends(second, S("):")))
		       ? EVIDENCE_TAG
		       : EVIDENCE_NONE;
}

static bool is_host(struct slice word)
{
	if (!word.len || word.ptr[word.len - 1] == ':' || *word.ptr == '-')
		return false;
	for (size_t i = 0; i < word.len; i++) {
		char c = word.ptr[i];

		if (!is_word(c) && !(c & 0x80) && !slice_has(S("-.:/@#%"), c))
			return false;
	}
	return true;
}

/* With chain_hostnames, syslog-ng writes `source@cn01` and `cn01/relay`. */
static struct slice unchained(struct slice word)
{
	struct slice host = word;
	struct slice part;

	if (slice_cut(&word, '/', &part) && part.len)
		host = part;
	word = host;
	return slice_cut(&word, '@', &part) && word.len ? word : host;
}

/* BusyBox and syslog-ng can write `daemon.err` before the tag, and FreeBSD `<daemon.err>`. */
static void take_facility(struct slice *in, enum level *level)
{
	static const char *const names[] = { "kern",   "user", "mail",     "daemon", "auth",
					     "syslog", "cron", "authpriv", "local" };
	struct slice rest = *in;
	struct slice severity = log_take_word(&rest);
	struct slice facility;

	if (slice_skip(&severity, S("<")))
		slice_chop(&severity, S(">"));
	if (!slice_cut(&severity, '.', &facility) || !facility.len || !level_from_word(severity))
		return;
	facility.len -= is_digit(facility.ptr[facility.len - 1]);
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		if (slice_eq(facility, slice_of(names[i]))) {
			*level = level_from_word(severity);
			*in = rest;
		}
	}
}

/* Takes the time, and says what must follow it, since other programs spell times so too. */
static bool take_time(struct slice *in, struct line_info *info, enum syslog_evidence *needed)
{
	struct slice text = *in;

	*needed = EVIDENCE_PROCESS;
	if (log_take_uptime(in))
		return true;
	if (text.len > 10 && text.ptr[10] == '.' &&
	    stamp_take_epoch(in, &info->stamp, &info->fraction))
		return true;

	struct date_doubt doubt = { 0 };

	/* The general reader settles the order of a date, and a comma marks dmesg. */
	if (!stamp_take_ordered(in, &doubt, &info->stamp, &info->fraction) || doubt.possible ||
	    (info->fraction.len && info->fraction.ptr[-1] == ','))
		return false;

	bool named = is_letter(text.ptr[1]) || text.ptr[1] & 0x80;

	if (named && !is_letter(text.ptr[4]) && info->stamp.kind != STAMP_UTC)
		*needed = EVIDENCE_NONE;
	else if (named || (text.len > 10 && text.ptr[10] == 'T' && info->stamp.kind != STAMP_LOCAL))
		*needed = EVIDENCE_TAG;
	return true;
}

/* Takes the host if there is one, and returns the evidence of the tag. */
static enum syslog_evidence take_host(struct slice *in, struct line_info *info,
				      enum syslog_evidence needed)
{
	take_facility(in, &info->level);

	struct slice rest = *in;
	struct slice word = log_take_word(&rest);

	if (!is_host(word) || slice_starts(*in, S(" last message repeated")))
		return evidence_of(word);
	take_facility(&rest, &info->level);

	struct slice message = rest;
	enum syslog_evidence found = evidence_of_message(message);

	if (word.len > 2 && level_from_word(word) && (found < EVIDENCE_PROCESS || *word.ptr < 'a'))
		return EVIDENCE_NONE;
	if (found >= needed) {
		info->host = unchained(word);
		*in = message;
	}
	return found;
}

/* What follows `<PRI>1 `: TIME HOST APP PID ID DATA message, with a dash for what is unknown. */
static bool take_rfc5424(struct slice *in, struct line_info *info)
{
	struct slice rest = *in;

	if (!slice_skip(&rest, S("1 ")) || !((info->level && slice_skip(&rest, S("- "))) ||
					     (rest.len > 10 && rest.ptr[10] == 'T' &&
					      stamp_take(&rest, &info->stamp, &info->fraction))))
		return false;

	struct slice host = log_take_word(&rest);

	if (!slice_eq(host, S("-")))
		info->host = unchained(host);
	*in = rest;
	return true;
}

/* Leaves `in` at the tag, or alone for a continuation line. Returns whether the line is typical. */
static bool take_header(const struct syslog *log, struct slice *in, struct line_info *info)
{
	struct slice rest = log_unindent(*in);
	bool indented = rest.len < in->len;
	bool prioritised = log_take_priority(&rest, &info->level);
	enum syslog_evidence needed;

	if (take_rfc5424(&rest, info)) {
		*in = rest;
		return true;
	}
	rest = log_unindent(rest);

	struct slice month = slice_head(rest, strlen("gen"));

	if (take_time(&rest, info, &needed) && (!rest.len || is_space(*rest.ptr))) {
		enum syslog_evidence for_host =
			needed || !log || !log->hostless ? needed : EVIDENCE_TAG;
		enum syslog_evidence found = take_host(&rest, info, for_host);
		/* Without a host, `name:` after a common time could be any program's. */
		bool typical =
			info->host.len ? found || prioritised : info->stamp.kind && found > needed;

		if (typical || (!indented && needed < EVIDENCE_PROCESS)) {
			*in = rest;
			return typical &&
			       (log || found == EVIDENCE_PROCESS || !month_is_also_word(month));
		}
	}
	*info = (struct line_info){ .level = info->level };
	return false;
}

static bool read_line(const void *state, struct slice line, struct line_info *info,
		      UNUSED struct sink *sink)
{
	struct slice rest = line;
	bool typical = take_header(state, &rest, info);

	log_end_head(info, line, rest);
	if (!info->level)
		info->level = level_from_markers(rest);
	return typical;
}

static int syslog_probe(struct slice head, UNUSED const struct file_info *file)
{
	return log_fits(read_line, NULL, head) ? 78 : 0;
}

static void *syslog_open(struct slice head, UNUSED const struct file_info *file)
{
	struct syslog *log = xcalloc(1, sizeof(*log));
	int balance = 0;

	for (struct slice line; slice_next(&head, '\n', &line);) {
		struct line_info info = { 0 };

		if (log_read(read_line, NULL, line, &info, NULL))
			balance += info.host.len ? 1 : -1;
	}
	log->hostless = balance < 0;
	return log;
}

static void syslog_parse(const void *state, struct slice line, struct line_info *info,
			 struct sink *sink)
{
	log_read(read_line, state, line, info, sink);
}

const struct reader syslog_reader = {
	.name = "syslog",
	.summary = "syslog files, RFC 3164 and 5424, and journalctl's short forms",
	.probe = syslog_probe,
	.open = syslog_open,
	.close = free,
	.parse = syslog_parse,
};
