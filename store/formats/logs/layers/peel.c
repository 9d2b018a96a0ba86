#include "formats/logs/common.h"
#include "formats/logs/layers/layer.h"
#include "formats/logs/slurm.h"
#include "formats/logs/slurm_nodes.h"
#include "text/json_scan.h"

enum { DEEPEST = 8 };

/* How a layer may start, so that most rows are passed over at once. */
enum first_byte { DIGIT = 1, LETTER = 2, BRACE = 4, BRACKET = 8, OTHER = 16, ANY = 31 };

/* Of two that fit, the earlier is taken. */
static const struct {
	enum layer layer;
	unsigned starts;
	layer_peeler *peel;
} layers[] = {
	{ LAYER_CRI, DIGIT, peel_cri },
	{ LAYER_ENVELOPE, BRACE, peel_envelope },
	{ LAYER_JSON, BRACE, peel_json },
	{ LAYER_POD, BRACKET, peel_pod },
	{ LAYER_UPTIME, BRACKET, peel_uptime },
	{ LAYER_SLURM_HEADER, BRACKET, peel_slurm_header },
	{ LAYER_SLURM_TAG, LETTER, peel_slurm_tag },
	{ LAYER_COMPOSE, LETTER | OTHER, peel_compose },
	{ LAYER_NODE, LETTER, peel_node },
	{ LAYER_RANK, ANY & ~BRACE, peel_rank },
	{ LAYER_LOGFMT, LETTER, peel_logfmt },
	{ LAYER_SYSLOG, ANY & ~BRACE, peel_syslog },
	{ LAYER_TIMESTAMPS, DIGIT, peel_timestamps },
	{ LAYER_OWN_TIME, ANY & ~BRACE, peel_own_time },
};

static enum first_byte first_byte_of(char c)
{
	if (is_letter(c))
		return LETTER;
	if (is_digit(c))
		return DIGIT;
	if (c == '[')
		return BRACKET;
	return c == '{' ? BRACE : OTHER;
}

/* Returns the layer that it took off, or 0. */
static unsigned peel_one(struct peeled_line *p, unsigned wanted)
{
	enum first_byte first = first_byte_of(*p->message.ptr);

	for (size_t i = 0; i < COUNT_OF(layers); i++)
		if (layers[i].starts & first && layers[i].layer & wanted && layers[i].peel(p))
			return layers[i].layer;
	return 0;
}

void peel_layers(struct peeled_line *p, unsigned wanted)
{
	const unsigned nesting = LAYER_ENVELOPE | LAYER_JSON | LAYER_SYSLOG;

	for (int depth = 0; depth < DEEPEST && p->message.len; depth++) {
		unsigned layer = peel_one(p, wanted & (nesting | ~p->found) & ~p->barred);

		if (!layer)
			break;
		p->found |= layer;
	}
}

static bool is_within(struct slice whole, struct slice part)
{
	return (uintptr_t)part.ptr - (uintptr_t)whole.ptr <= whole.len;
}

/* The same text in the line, for one that may be a decoded copy; or nothing. */
static struct slice in_the_line(const struct peeled_line *p, struct slice text)
{
	if (!p->decoded_count || !text.len || is_within(p->line, text))
		return text;

	const char *at = slice_find(p->line, text);

	return (struct slice){ at, at ? text.len : 0 };
}

void peeled_learn(struct peeled_line *p, const struct line_info *said, bool is_priority)
{
	struct line_info *info = &p->info;
	bool is_copy = p->decoded_count && !is_within(p->line, p->message);

	if (!info->stamp.kind) {
		info->stamp = said->stamp;
		info->fraction = is_copy ? S("") : said->fraction;
	}
	/* Below syslog's header, a host is one that the message speaks of. */
	if (!info->host.len && !(p->found & LAYER_SYSLOG))
		info->host = in_the_line(p, said->host);
	if (said->level && (!info->level || p->has_weak_level)) {
		info->level = said->level;
		p->has_weak_level = is_priority && said->level == LEVEL_INFO;
	}
	if (said->head_len && !p->is_quoted && !(p->found & LAYER_SYSLOG))
		info->head_len = (uint32_t)(p->message.ptr - p->line.ptr) + said->head_len;
}

void peeled_learn_program(struct peeled_line *p, struct slice program, struct slice pid)
{
	/* A tag that repeats syslog's leaves it its process. */
	if (!program.len || (!pid.len && slice_eq(program, p->program)))
		return;
	p->program = in_the_line(p, program);
	p->pid = in_the_line(p, pid);
}

void peeled_warn(const struct peeled_line *p, struct sink *sink)
{
	if (p->is_crowded)
		sink_warn(sink, "the line holds several entries, and only the first gives it a "
				"time, host and level; write one a line");
}

/* Steps back over a last \n or \r, unless its backslash is itself escaped. */
static bool chop_line_end(struct slice *escaped)
{
	size_t backslashes = 0;

	if (!slice_ends(*escaped, S("n")) && !slice_ends(*escaped, S("r")))
		return false;
	while (backslashes + 1 < escaped->len &&
	       escaped->ptr[escaped->len - 2 - backslashes] == '\\')
		backslashes++;
	escaped->len -= backslashes % 2 * 2;
	return backslashes % 2;
}

void peeled_enter_string(struct peeled_line *p, struct slice escaped)
{
	while (chop_line_end(&escaped))
		continue;
	peeled_enter(p, escaped);
	p->string = p->is_quoted ? p->string : escaped;
	p->is_quoted = true;
	if (p->decoded_count == MOST_DECODED || !slice_has(escaped, '\\'))
		return;

	struct buf *decoded = &p->decoded[p->decoded_count++];

	json_unescape(escaped, decoded);
	if (log_needs_stripping(buf_slice(decoded)))
		log_strip(decoded);
	peeled_enter(p, buf_slice(decoded));
}

void peeled_enter_plain(struct peeled_line *p)
{
	struct buf *plain = &p->decoded[p->decoded_count++];

	buf_add(plain, p->message);
	log_strip(plain);
	p->string = p->message;
	p->is_quoted = true;
	peeled_enter(p, buf_slice(plain));
}

struct slice peeled_as_written(const struct peeled_line *p)
{
	struct slice whole = in_the_line(p, p->message);
	size_t plain = 0;

	if (whole.len == p->message.len)
		return whole.len ? whole : S("");
	while (plain < p->message.len && p->message.ptr[plain] >= ' ' &&
	       !slice_has(S("\"\\/<>&'"), p->message.ptr[plain]))
		plain++;

	const char *start = slice_find(p->string, slice_head(p->message, plain));

	return start ? slice_between(start, slice_end(p->string)) : p->string;
}

/* Where a message quotes a level field, as in level=error or "level":"error"; or its length. */
static size_t quoted_level(struct slice text)
{
	for (size_t i = 1; i < text.len; i++) {
		if (text.ptr[i] != '=' && (text.ptr[i] != ':' || text.ptr[i - 1] != '"'))
			continue;

		struct slice word = slice_from(text, i + 1);
		size_t n = 0;

		slice_skip(&word, S(" "));
		slice_skip(&word, S("\""));
		while (n < word.len && is_word(word.ptr[n]))
			n++;
		if (level_from_word(slice_head(word, n)))
			return i;
	}
	return text.len;
}

static enum level marked_level(const struct peeled_line *p)
{
	enum { MESSAGE_START = 1024 };
	struct slice text = slice_head(p->marked, MESSAGE_START);
	enum level level = level_from_markers(text);

	/* A container's output is no quotation, though Docker keeps it in a string. */
	if (level && p->is_quoted && p->found & (LAYER_JSON | LAYER_LOGFMT))
		return level_from_markers(slice_head(text, quoted_level(text)));
	return level;
}

static void describe_as_slurm(struct peeled_line *p)
{
	struct line_info said = { 0 };

	slurm_message_describe(p->message, &said);
	if (!p->info.host.len && said.host.len) {
		p->info.host = in_the_line(p, said.host);
		p->info.host_is_subject = true;
	}
	if (!p->info.level || p->has_weak_level)
		p->info.level = said.level;
}

struct line_info peeled_finish(struct peeled_line *p)
{
	bool has_own_header = p->found & LAYER_OWN_TIME;

	if (p->found & LAYER_SLURM_HEADER || slurm_is_daemon(p->program))
		describe_as_slurm(p);
	else if (!p->info.level || (p->has_weak_level && has_own_header))
		p->info.level = marked_level(p) ?: p->info.level;
	return p->info;
}

void peel_all_layers(struct peeled_line *p)
{
	p->trusts_syslog = true;
	peel_layers(p, INNER_LAYERS);
}
