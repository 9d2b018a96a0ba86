#include "formats/logs/line_layout.h"

#include <stdlib.h>

#include "parse/rank_label.h"
#include "parse/time/month_names.h"
#include "parse/time/scan.h"

enum {
	EARLY_PLACES = 8,
	PLACES = 24,
	LEVEL_FIELDS = 6,
	HOST_FIELDS = 3,
	DECORATIONS = 4,
	PREFIX_REACH = 200
};
enum { SHAPE_ANY = 1, SHAPE_BRACKET = 2, SHAPE_NAMED = 4, SHAPE_LONG_YEAR = 8, SHAPES = 16 };

static bool is_separator(char c)
{
	return c == ' ' || c == '\t' || c == '|' || c == ',' || c == ';';
}

static struct slice take_field(struct slice *in)
{
	size_t n = 0;

	while (in->len && is_separator(*in->ptr))
		*in = slice_from(*in, 1);
	while (n < in->len && !is_separator(in->ptr[n]))
		n++;

	struct slice field = slice_head(*in, n);

	*in = slice_from(*in, n);
	return field;
}

static struct slice skip_punctuation(struct slice text)
{
	while (text.len && !is_word(*text.ptr))
		text = slice_from(text, 1);
	return text;
}

/* The same, but a month in another script is no punctuation. */
static struct slice skip_to_time(struct slice text)
{
	while (text.len && !is_word(*text.ptr) && !(*text.ptr & 0x80))
		text = slice_from(text, 1);

	struct slice month = text;

	return !(peek(text, 0) & 0x80) || month_take_foreign(&month) ? text
								     : skip_punctuation(text);
}

static struct slice leading_word(struct slice text)
{
	size_t n = 0;

	while (n < text.len && is_word(text.ptr[n]))
		n++;
	return slice_head(text, n);
}

/* INFO, [warn], Info: and Android's E/Tag. */
static enum level level_of_field(struct slice field)
{
	struct slice text = skip_punctuation(field);
	struct slice word = leading_word(text);

	if (word.len == 1 && *word.ptr >= 'a')
		return LEVEL_UNKNOWN;
	if (word.len < text.len && !slice_has(S("]>):/[\""), text.ptr[word.len]))
		return LEVEL_UNKNOWN;
	return slice_eq(field, S("C")) ? LEVEL_FATAL : level_from_word(word);
}

/* [1772618401.123456], as UCX and ROS write it. A whole number must be of our time to count. */
static bool take_bracketed_epoch(struct slice line, struct time_sighting *seen)
{
	enum { YEAR_2014 = 1388534400, YEAR_2038 = 2145916800 };
	struct slice rest = seen->rest;
	struct slice fraction;
	struct stamp stamp;

	if (rest.ptr == line.ptr || rest.ptr[-1] != '[' || !is_digit(peek(rest, 9)) ||
	    !stamp_take_epoch(&rest, &stamp, &fraction) || !skip_char(&rest, ']') ||
	    (peek(seen->rest, 10) != '.' &&
	     (stamp.seconds < YEAR_2014 || stamp.seconds > YEAR_2038)))
		return false;
	seen->fraction = fraction;
	seen->stamp = stamp;
	seen->rest = rest;
	return true;
}

/* Reads a time at the start of `text`, which is a part of `line`. */
static bool sight(struct slice line, struct slice text, struct time_sighting *seen)
{
	seen->rest = text;
	if (!text.len ||
	    (!take_bracketed_epoch(line, seen) &&
	     !stamp_take_ordered(&seen->rest, &seen->doubt, &seen->stamp, &seen->fraction)) ||
	    (is_letter(*text.ptr) && month_is_also_word(leading_word(text))))
		return false;
	if (text.ptr > line.ptr && text.ptr[-1] == '"')
		slice_skip(&seen->rest, S("\""));
	seen->shape = SHAPE_ANY | (text.ptr > line.ptr && text.ptr[-1] == '[' ? SHAPE_BRACKET : 0) |
		      (is_letter(*text.ptr) ? SHAPE_NAMED : 0) |
		      (leading_word(text).len == 4 ? SHAPE_LONG_YEAR : 0);
	if (is_letter(*text.ptr) && is_digit(text.ptr[1])) /* glog */
		seen->level = level_from_word(slice_head(text, 1));
	return true;
}

/* Takes what may precede any time: a level, or a process's number such as `[4711]`. */
static bool take_decoration(struct slice *in, enum level *level)
{
	struct slice word = leading_word(*in);
	struct slice rest = slice_from(*in, word.len);
	enum level named = level_from_word(word);
	uint64_t task;

	if (named && word.ptr[word.len - 1] < 'a') {
		*level = named;
	} else if (named && slice_starts(rest, S("]"))) {
		*level = named;
		rest = slice_from(rest, 1);
	} else {
		slice_skip(&word, S("rank"));
		if (!slice_to_u64(word, &task) ||
		    !(slice_starts(rest, S(": ")) || slice_starts(rest, S("]"))))
			return false;
	}
	*in = rest;
	return true;
}

/* An indented line, a quotation or an item of a list continues a message. */
static bool is_continuation(struct slice line)
{
	return !is_word(*line.ptr) && slice_has(S(" \t>-*\"'{"), *line.ptr);
}

static bool find_leading(struct slice line, bool indented, struct time_sighting *seen)
{
	struct slice text = skip_to_time(slice_head(line, PREFIX_REACH));

	if (!text.len)
		return false;
	text = slice_between(text.ptr, slice_end(line));
	if ((indented || !is_continuation(line)) && sight(line, text, seen))
		return true;
	for (int i = 0; i < DECORATIONS && take_decoration(&text, &seen->level); i++) {
		text = skip_to_time(text);
		if (sight(line, text, seen))
			return true;
	}
	return false;
}

/* `expires on` and `Deadline:` introduce a date that the message is about. */
static bool introduces_date(struct slice word, size_t place)
{
	bool label = slice_chop(&word, S(":"));

	for (size_t i = 0; i < word.len; i++)
		if (!is_letter(word.ptr[i]))
			return false;
	return (label || place > 1) && !level_from_word(word);
}

/* `  1a | `: the indent only aligns a number, as in ipmitool's event log. */
static bool is_numbered_row(struct slice line)
{
	return log_take_word(&line).len <= 4 && slice_starts(line, S(" | "));
}

static bool may_have_places(struct slice line)
{
	return line.len && (!is_space(*line.ptr) || is_numbered_row(line));
}

/* Reads a time in `rest`, which follows the word at that place in the line. */
static bool sight_after(struct slice line, struct slice word, size_t place, struct slice rest,
			struct time_sighting *seen)
{
	struct slice before = slice_head(line, line.len - rest.len);
	struct slice text = skip_to_time(rest);

	if (!sight(line, text, seen) || (text.ptr[-1] != '[' && introduces_date(word, place)))
		return false;
	if (!seen->level)
		seen->level = level_from_markers(before);
	return true;
}

static bool find_at(struct slice line, size_t place, struct time_sighting *seen)
{
	struct slice rest = line;
	struct slice word = { 0 };

	if (!may_have_places(line))
		return false;
	for (size_t i = 0; i < place; i++)
		word = take_field(&rest);
	return sight_after(line, word, place, rest, seen);
}

/* A mark other than a point with digits on both sides, as between a date and its time. */
static inline lane_flags compact_times_at(const char *at)
{
	return lanes_between(lanes_at(at), '0', '9') & lanes_between(lanes_at(at + 1), '0', '9') &
	       ~lanes_between(lanes_at(at + 2), '0', '9') & (lanes_at(at + 2) != '.') &
	       lanes_between(lanes_at(at + 3), '0', '9');
}

/* The first place that has a time, or 0. One without colons is looked for only early on. */
static size_t find_place(struct slice line, struct time_sighting *seen)
{
	struct slice rest = line;
	bool has_clock = log_has_clock(line, 2 * (size_t)PREFIX_REACH);

	if (!may_have_places(line) ||
	    !(has_clock ||
	      slice_has_sign(slice_head(line, PREFIX_REACH + LANES), 4, compact_times_at)))
		return 0;
	for (size_t place = 1; rest.len && place < (has_clock ? PLACES : EARLY_PLACES); place++) {
		struct slice word = take_field(&rest);

		if ((has_clock || is_digit(peek(skip_punctuation(rest), 0))) &&
		    sight_after(line, word, place, rest, seen))
			return place;
	}
	return 0;
}

/* What precedes a time in brackets may vary in length, as a web server's client and user do. */
static bool find_bracketed(struct slice line, struct time_sighting *seen)
{
	struct slice rest = slice_head(line, PREFIX_REACH);

	if (!line.len || is_space(*line.ptr))
		return false;
	for (struct slice before; slice_cut(&rest, '[', &before);)
		if (slice_ends(before, S(" ")) &&
		    sight(line, slice_between(slice_end(before) + 1, slice_end(line)), seen) &&
		    slice_starts(seen->rest, S("]")))
			return true;
	return false;
}

/* LSF's daemons write their process, syslog's priority and their version: ` 4711 3 10.1 `. */
static enum level level_of_lsf(const struct time_sighting *seen)
{
	struct slice rest = seen->rest;
	uint64_t priority;
	uint64_t number;

	if (!(seen->shape & SHAPE_NAMED) || !slice_skip(&rest, S(" ")) ||
	    !slice_take_u64(&rest, &number) ||
	    (slice_skip(&rest, S(":")) && !slice_take_u64(&rest, &number)) ||
	    !slice_to_u64(log_take_word(&rest), &priority) || priority > 7)
		return LEVEL_UNKNOWN;

	struct slice version = log_take_word(&rest);

	return slice_take_u64(&version, &number) && slice_starts(version, S(".")) &&
			       slice_ends(log_take_word(&rest), S(":"))
		       ? level_from_priority(priority)
		       : LEVEL_UNKNOWN;
}

static bool find_epoch(struct slice line, struct time_sighting *seen)
{
	slice_skip(&line, S("["));
	seen->rest = line;
	return stamp_take_epoch(&seen->rest, &seen->stamp, &seen->fraction) && seen->rest.len &&
	       !is_word(*seen->rest.ptr);
}

/* The nth cell after the time, if a delimiter other than a space follows both. */
static struct slice cell_after(const struct time_sighting *seen, size_t n)
{
	struct slice rest = slice_from(seen->rest, 1);
	struct slice cell = { 0 };

	if (!n || !seen->rest.len || *seen->rest.ptr == ' ' || !is_separator(*seen->rest.ptr))
		return cell;
	for (size_t i = 0; i < n; i++)
		if (!slice_cut(&rest, *seen->rest.ptr, &cell))
			return (struct slice){ 0 };
	cell = slice_trim(cell);
	if (slice_skip(&cell, S("\"")))
		slice_chop(&cell, S("\""));
	return cell;
}

bool is_node_name(struct slice name)
{
	static const char *const others[] = { "thread", "worker", "pool", "rank", "task",
					      "job",    "user",   "pid",  "cpu",  "req" };
	bool numbered = false;

	if (!name.len || !is_letter(*name.ptr))
		return false;
	for (size_t i = 0; i < COUNT_OF(others); i++)
		if (slice_starts(name, slice_of(others[i])))
			return false;
	for (size_t i = 0; i < name.len; i++) {
		char c = name.ptr[i];

		if (!(c >= 'a' && c <= 'z') && !is_digit(c) && c != '-' && c != '.')
			return false;
		numbered |= is_digit(c) && is_digit(name.ptr[i - 1]);
	}
	return numbered;
}

/* `cn01: ` or a first cell. */
static struct slice label_of(struct slice line)
{
	struct slice word = take_field(&line);

	if (!line.len || (*line.ptr == ' ' && !slice_chop(&word, S(":"))))
		return S("");
	return word;
}

struct slice line_layout_find_label(const struct line_layout *layout, struct slice line, bool timed)
{
	if (!layout->labelled || !line.len || !is_letter(*line.ptr))
		return S("");

	struct slice label = label_of(line);

	return timed || is_node_name(label) ? label : S("");
}

struct slice line_layout_find_host(const struct line_layout *layout,
				   const struct time_sighting *seen)
{
	struct slice cell = cell_after(seen, layout->host_field);

	return slice_eq(cell, S("-")) || slice_has(cell, ' ') ? S("") : cell;
}

enum level line_layout_find_level(const struct line_layout *layout,
				  const struct time_sighting *seen)
{
	struct slice rest = seen->rest;
	struct slice field = { 0 };

	if (seen->level)
		return seen->level;
	for (size_t i = 0; i < layout->level_field; i++)
		field = take_field(&rest);

	/* Between tabs, as zap writes it. */
	if (!field.len && peek(rest, 0) == '\t' && peek(rest, 2) != '\t')
		field = take_field(&rest);
	if (!layout->level_field && field.len)
		return peek(rest, 0) == '\t' ? level_of_field(field) : LEVEL_UNKNOWN;
	return field.len ? level_of_field(field) : level_of_lsf(seen);
}

bool line_layout_find_time(const struct line_layout *layout, struct slice line,
			   struct time_sighting *seen)
{
	*seen = (struct time_sighting){ .doubt = date_orders_doubt(&layout->orders) };
	if (layout->epochs)
		return find_epoch(line, seen);
	if (layout->place)
		return find_at(line, layout->place, seen) || find_bracketed(line, seen);
	if (!find_leading(line, layout->indented, seen))
		return false;
	/*
	 * A time in another spelling is a message's data, unless it is alone, a label or has a
	 * level.
	 */
	return !layout->shape || seen->shape == layout->shape || seen->rest.len <= 1 ||
	       slice_starts(seen->rest, S(": ")) || line_layout_find_level(layout, seen) ||
	       level_from_markers(seen->rest);
}

enum level line_layout_take_priority(struct slice *line)
{
	struct slice rest = *line;
	enum level level = LEVEL_UNKNOWN;

	/* `<3> ` is a rank. */
	if (!log_take_priority(&rest, &level) || peek(rest, 0) == ' ')
		return LEVEL_UNKNOWN;
	*line = rest;
	return level;
}

static struct slice without_labels(struct slice line)
{
	rank_label_take_all(&line);
	line_layout_take_priority(&line);
	return line;
}

/* Counts of the lines of a head. */
struct layout_census {
	const struct line_layout *layout;
	const struct file_info *file;
	size_t lines, flush_left; /* that are not blank; and not indented */
	size_t places[PLACES], shapes[SHAPES], levels[LEVEL_FIELDS];
	size_t doubtful[LEVEL_FIELDS]; /* a lone F or C: fatal only among other levels */
	size_t hosts[HOST_FIELDS];
	size_t timed, indented, epochs, labelled;
	int64_t last_epoch;
	struct date_orders orders;
};

struct layout_visit {
	struct layout_census *census;
};

static bool count_places(const void *state, struct slice line, UNUSED struct line_info *info,
			 UNUSED struct sink *sink)
{
	struct layout_census *census = ((const struct layout_visit *)state)->census;
	struct time_sighting seen = { 0 };

	line = without_labels(line);
	if (!slice_trim(line).len)
		return false;
	census->lines++;
	census->labelled += is_node_name(label_of(line));
	census->flush_left += !is_space(*line.ptr);
	if (find_leading(line, false, &seen)) {
		census->places[0]++;
		census->shapes[seen.shape]++;
	} else if (is_continuation(line) && find_leading(line, true, &seen)) {
		census->indented++;
	} else if (find_epoch(line, &seen)) {
		/* Sizes and ids may be in the range of epochs too, but are seldom so close. */
		census->epochs += llabs(seen.stamp.seconds - census->last_epoch) < 30LL * DAY;
		census->last_epoch = seen.stamp.seconds;
	} else {
		size_t place = find_place(line, &seen);

		census->places[place] += place > 0;
	}
	return true;
}

static bool count_fields(const void *state, struct slice line, UNUSED struct line_info *info,
			 UNUSED struct sink *sink)
{
	struct layout_census *census = ((const struct layout_visit *)state)->census;
	struct time_sighting seen;

	if (!line_layout_find_time(census->layout, without_labels(line), &seen))
		return false;
	census->timed++;
	date_orders_note(&census->orders, &seen.doubt, census->file);
	for (size_t i = 1; i < HOST_FIELDS; i++)
		census->hosts[i] += is_node_name(cell_after(&seen, i));
	for (size_t i = 1; i < LEVEL_FIELDS; i++) {
		struct slice field = take_field(&seen.rest);
		enum level level = level_of_field(field);

		if (field.len == 1 && level == LEVEL_FATAL)
			census->doubtful[i]++;
		else if (level)
			census->levels[i]++;
	}
	return true;
}

static void count(plain_reader *counter, struct layout_census *census, struct slice head)
{
	for (struct slice line; slice_next(&head, '\n', &line);)
		log_read(counter, &(struct layout_visit){ census }, line, &(struct line_info){ 0 },
			 NULL);
}

static size_t commonest(const size_t *counts, size_t n)
{
	size_t best = 0;

	for (size_t i = 1; i < n; i++)
		best = counts[i] > counts[best] ? i : best;
	return best;
}

void line_layout_learn(struct line_layout *layout, struct slice head, const struct file_info *file)
{
	struct layout_census census = { layout, file };

	*layout = (struct line_layout){ 0 };
	count(count_places, &census, head);

	size_t leading = census.places[0];
	size_t place = commonest(census.places, PLACES);
	size_t shape = commonest(census.shapes, SHAPES);

	/* A late field is in the message, unless nearly every line has its time there. */
	if (census.places[place] * (place < EARLY_PLACES ? 12 : 5) >= census.flush_left * 4 &&
	    census.places[place] > leading * 3)
		layout->place = place;
	if (census.shapes[shape] > 1 && census.shapes[shape] * 2 >= census.flush_left &&
	    census.shapes[shape] * 3 >= leading * 2)
		layout->shape = (unsigned)shape;
	layout->labelled = layout->place == 1 && census.labelled * 2 > census.lines;
	layout->indented = !leading && !layout->place && census.indented * 2 > census.lines;
	layout->epochs = census.epochs > leading && (census.epochs + 1) * 2 > census.flush_left;

	if (leading || layout->place || layout->indented || layout->epochs)
		count(count_fields, &census, head);

	size_t field = commonest(census.levels, LEVEL_FIELDS);

	if (census.timed > 1 && census.levels[field] &&
	    (census.levels[field] + census.doubtful[field]) * 10 >= census.timed * 9)
		layout->level_field = field;
	field = commonest(census.hosts, HOST_FIELDS);
	if (census.hosts[field] * 2 > census.timed)
		layout->host_field = field;
	layout->orders = census.orders;
}
