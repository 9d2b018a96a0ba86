/* Syslog files and journalctl's short forms: `[<PRI>]TIME [HOST] TAG: message`, and RFC 5424. */
#include <stdlib.h>

#include "formats/logs/layers/layer.h"
#include "formats/logs/line_layout.h"
#include "parse/time/month_names.h"
#include "parse/time/scan.h"

struct syslog {
	bool hostless; /* most lines have their tag straight after the time */
	struct date_orders orders;
};

/* What a line's header shows. */
struct syslog_header {
	struct line_info info;
	struct date_doubt doubt;
	bool is_typical;
	bool is_sure; /* so much so that no other lines need bear it out */
	bool is_rfc5424;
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

/* SONiC writes the level alone, in capitals. So do programs after a thread's name. */
static void take_level_word(struct slice *in, enum level *level, bool is_likely)
{
	if (peek(*in, 2) >= 'a')
		return;

	struct slice rest = *in;
	struct slice word = log_take_word(&rest);
	enum level named = word.len > 2 ? level_from_word(word) : LEVEL_UNKNOWN;
	struct slice message = rest;

	/* Its tags name their container: `swss#orchagent:`. */
	if (named &&
	    evidence_of_message(rest) >= (is_likely || slice_has(log_take_word(&message), '#')
						  ? EVIDENCE_TAG
						  : EVIDENCE_PROCESS)) {
		*level = named;
		*in = rest;
	}
}

/* Takes the time, and says what must follow it, since other programs spell times so too. */
static bool take_time(struct slice *in, struct syslog_header *header, enum syslog_evidence *needed)
{
	struct line_info *info = &header->info;
	struct slice text = *in;

	*needed = EVIDENCE_PROCESS;
	if (log_take_uptime(in))
		return true;
	if (text.len > 10 && text.ptr[10] == '.' &&
	    stamp_take_epoch(in, &info->stamp, &info->fraction))
		return true;

	/* `2026-12-25T11:44:23,949000` is dmesg's. */
	if (!stamp_take_ordered(in, &header->doubt, &info->stamp, &info->fraction) ||
	    (info->fraction.len == 6 && info->fraction.ptr[-1] == ',' && text.ptr[10] == 'T'))
		return false;
	if (header->doubt.possible)
		return true;

	bool named = is_letter(text.ptr[1]) || (text.ptr[1] | text.ptr[2]) & 0x80 ||
		     (text.ptr[4] == ' ' && is_letter(text.ptr[5]));

	if (named && !is_letter(text.ptr[4]) && count_digits(text) < 4 &&
	    info->stamp.kind != STAMP_UTC)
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
	take_level_word(&rest, &info->level, !needed && *word.ptr >= 'a');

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

/* Structured data: a dash, or elements such as [meta part="a\]"]. */
static bool take_structured_data(struct slice *in)
{
	if (!skip_char(in, '-')) {
		do {
			size_t n = 1;

			if (peek(*in, 0) != '[')
				return false;
			while (n < in->len && in->ptr[n] != ']')
				n += 1 + (in->ptr[n] == '\\');
			*in = slice_from(*in, n + 1);
		} while (peek(*in, 0) == '[');
	}
	return skip_char(in, ' ') || !in->len;
}

/* What stands between the header and the message. */
struct syslog_tag {
	struct slice program, pid, id; /* the last is RFC 5424's kind of message */
	bool has_data;
};

/* RFC 5424's `APP PID ID DATA`, with a dash for what is unknown. */
static bool take_rfc5424_tag(struct slice *in, struct syslog_tag *tag)
{
	struct slice rest = *in;
	struct syslog_tag found = { log_take_word(&rest) };

	found.pid = log_take_word(&rest);
	found.id = log_take_word(&rest);
	found.has_data = slice_starts(rest, S(" ["));
	if (!skip_char(&rest, ' ') || !take_structured_data(&rest))
		return false;
	slice_skip_bom(&rest);
	slice_skip(&found.program, S("-"));
	slice_skip(&found.pid, S("-"));
	*tag = found;
	*in = log_unindent(rest);
	return true;
}

/* `name[123]: ` or `name: `. A name with a process may have a space: `Microsoft Word[912]: `. */
static bool take_tag(struct slice *in, struct syslog_tag *tag)
{
	enum { LONGEST_TAG = 64 };
	struct slice rest = log_unindent(*in);
	size_t spaces = 0;
	size_t n = 0;

	for (size_t most = MIN(rest.len, LONGEST_TAG);
	     n < most && rest.ptr[n] != ':' && rest.ptr[n] != '[' && spaces < 2; n++)
		spaces += rest.ptr[n] == ' ';

	struct syslog_tag found = { slice_take(&rest, n) };

	if (skip_char(&rest, '[')) {
		found.pid = slice_take_digits(&rest);
		if (!skip_char(&rest, ']'))
			return false;
	}
	if (!n || spaces > (found.pid.len ? 1 : 0) || !skip_char(&rest, ':'))
		return false;
	skip_char(&rest, ' ');
	*tag = found;
	*in = rest;
	return true;
}

/* Whether RFC 5424's fields follow a time, where a relay has dropped the `<PRI>1 ` before it. */
static bool is_bare_rfc5424(struct slice text)
{
	struct slice host = log_take_word(&text);
	struct syslog_tag tag;

	return is_host(host) && (*host.ptr >= 'a' || is_digit(*host.ptr)) &&
	       !level_from_word(host) && take_rfc5424_tag(&text, &tag) &&
	       count_digits(tag.pid) == tag.pid.len && !level_from_word(tag.program) &&
	       !slice_ends(tag.program, S(":")) &&
	       (slice_eq(tag.id, S("-")) || tag.has_data || is_node_name(host));
}

/* What follows `<PRI>`: the version, and a time or a dash. */
static bool take_rfc5424(struct slice *in, struct line_info *info)
{
	struct slice rest = *in;

	if (!slice_skip(&rest, S("1 ")) ||
	    !((info->level && slice_skip(&rest, S("- "))) ||
	      (peek(rest, 10) == 'T' && stamp_take(&rest, &info->stamp, &info->fraction))))
		return false;
	*in = rest;
	return true;
}

static void take_rfc5424_host(struct slice *in, struct syslog_header *header)
{
	struct slice host = log_take_word(in);

	if (!slice_eq(host, S("-")))
		header->info.host = unchained(host);
	header->is_typical = header->is_sure = header->is_rfc5424 = true;
}

/* Takes what follows the time. Returns whether the tag has a process. */
static bool take_after_time(const struct syslog *log, struct slice *in,
			    struct syslog_header *header, enum syslog_evidence needed)
{
	struct line_info *info = &header->info;
	bool prioritised = info->level;
	struct slice rest = *in;
	enum syslog_evidence for_host = needed || !log || !log->hostless ? needed : EVIDENCE_TAG;
	enum syslog_evidence found = take_host(in, info, for_host);

	if (needed && !found && info->stamp.kind == STAMP_UTC && is_bare_rfc5424(rest)) {
		*in = rest;
		take_rfc5424_host(in, header);
		return true;
	}
	/* Without a host, `name:` after a common time could be any program's. */
	header->is_typical =
		info->host.len ? found || prioritised : info->stamp.kind && found > needed;
	header->is_sure = header->is_typical &&
			  (prioritised || found == EVIDENCE_PROCESS || is_node_name(info->host) ||
			   (!needed && info->host.len && *info->host.ptr >= 'a'));
	return found == EVIDENCE_PROCESS;
}

/* Leaves `in` at the tag, or alone for a continuation line. */
static struct syslog_header take_header(const struct syslog *log, struct slice *in)
{
	struct syslog_header header = { .doubt = date_orders_doubt(log ? &log->orders : NULL) };
	struct slice rest = log_unindent(*in);
	bool indented = rest.len < in->len;
	enum syslog_evidence needed;

	log_take_priority(&rest, &header.info.level);

	enum level priority = header.info.level;

	if (take_rfc5424(&rest, &header.info)) {
		take_rfc5424_host(&rest, &header);
		*in = rest;
		return header;
	}
	rest = log_unindent(rest);

	struct slice month = slice_head(rest, strlen("gen"));

	if (take_time(&rest, &header, &needed) && (!rest.len || is_space(*rest.ptr))) {
		bool has_process = take_after_time(log, &rest, &header, needed);

		if (header.is_typical || (!indented && needed < EVIDENCE_PROCESS)) {
			*in = rest;
			if (!log && !has_process && !header.is_rfc5424 && month_is_also_word(month))
				header.is_typical = header.is_sure = false;
			return header;
		}
	}
	return (struct syslog_header){ .info.level = priority };
}

void peel_syslog_tag(struct peeled_line *p)
{
	struct syslog_tag tag;

	if (take_tag(&p->message, &tag))
		peeled_learn_program(p, tag.program, tag.pid);
}

/* `rest` follows the header, and starts with the tag. */
static void enter_message(struct peeled_line *p, struct syslog_header *header, struct slice rest)
{
	struct syslog_tag tag;

	log_end_head(&header->info, p->message, rest);
	peeled_learn(p, &header->info, true);
	p->found |= LAYER_SYSLOG;
	/* What looks like a tag may be a marker, as `LustreError:` is. */
	peeled_enter(p, rest);
	if (header->is_rfc5424 && take_rfc5424_tag(&p->message, &tag))
		peeled_learn_program(p, tag.program, tag.pid);
	else
		peel_syslog_tag(p);
}

bool peel_syslog(struct peeled_line *p)
{
	struct slice rest = p->message;

	if (*rest.ptr != '<' && !is_digit(*rest.ptr) && !log_has_clock(rest, 2 * (size_t)LANES))
		return false;

	struct syslog_header header = take_header(NULL, &rest);

	/* `TIME word name: ` is as likely a program's own way to log. */
	if (p->trusts_syslog && !p->found ? !header.is_typical : !header.is_sure)
		return false;
	/* Only a reader, which sees the file's other dates, can settle their order. */
	if (!p->info.stamp.kind && header.doubt.possible & (header.doubt.possible - 1))
		return false;
	enter_message(p, &header, rest);
	return true;
}

bool peel_uptime(struct peeled_line *p)
{
	if (!log_take_uptime(&p->message))
		return false;
	skip_char(&p->message, ' ');
	p->barred = ALL_LAYERS; /* the kernel wraps nothing */
	return true;
}

static bool read_line(const void *state, struct slice line, struct line_info *info,
		      struct sink *sink)
{
	struct slice rest = line;
	struct syslog_header header = take_header(state, &rest);

	*info = header.info;
	if (!sink)
		return header.is_typical;

	const struct syslog *log = state;
	AUTO_PEELED p = peeled_start(line);

	if (rest.ptr != line.ptr) {
		if (header.doubt.possible)
			date_orders_warn(&log->orders, &header.doubt, sink);
		enter_message(&p, &header, rest);
		peel_layers(&p, INNER_LAYERS);
	} else {
		p.info = header.info;
	}
	*info = peeled_finish(&p);
	/* In a log of seconds since boot, a time in the message is not the line's. */
	info->stamp = header.info.stamp;
	info->fraction = header.info.fraction;
	return header.is_typical;
}

static int syslog_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	return log_fits(read_line, NULL, head) ? 78 : 0;
}

/* What the lines of a head say of the file. */
struct syslog_census {
	const struct file_info *file;
	struct syslog *log;
	int *hosts; /* how many more lines have one than not */
};

static bool count_line(const void *state, struct slice line, UNUSED struct line_info *info,
		       UNUSED struct sink *sink)
{
	const struct syslog_census *census = state;
	struct syslog_header header = take_header(NULL, &line);

	if (header.is_typical) {
		*census->hosts += header.info.host.len ? 1 : -1;
		date_orders_note(&census->log->orders, &header.doubt, census->file);
	}
	return header.is_typical;
}

static void *syslog_open(struct slice head, const struct file_info *file)
{
	int hosts = 0;
	struct syslog_census census = { file, NEW(struct syslog), &hosts };

	for (struct slice line; slice_next(&head, '\n', &line);)
		log_read(count_line, &census, line, &(struct line_info){ 0 }, NULL);
	census.log->hostless = hosts < 0;
	return census.log;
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
