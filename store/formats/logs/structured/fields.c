#include "formats/logs/structured/fields.h"

#include "formats/logs/layers/layer.h"
#include "parse/level.h"
#include "parse/time/scan.h"
#include "text/json_scan.h"

enum {
	LONGEST_HEAD = 200,
	EPOCH_DIGITS = 10,
	LONGEST_EPOCH = 19,
	FARTHEST_ZONE = 14 * HOUR,
	QUOTED = 60,
};

/* Writes 1.6811601901e+09 as 1681160190.1, or returns the text as it is. */
static struct slice without_exponent(struct slice text, struct buf *out)
{
	struct slice digits = slice_from(text, 2);
	uint64_t power;

	if (count_digits(text) != 1 || !slice_starts(slice_from(text, 1), S(".")))
		return text;
	digits.len = count_digits(digits);

	struct slice rest = slice_from(text, 2 + digits.len);

	if (!slice_skip(&rest, S("e")) && !slice_skip(&rest, S("E")))
		return text;
	slice_skip(&rest, S("+"));
	if (!slice_to_u64(rest, &power) || power >= LONGEST_EPOCH)
		return text;
	buf_addc(out, *text.ptr);
	buf_add(out, slice_head(digits, power));
	while (out->len <= power)
		buf_addc(out, '0');
	if (digits.len > power)
		buf_printf(out, ".%.*s", FMT(slice_from(digits, power)));
	return buf_slice(out);
}

static bool read_time(struct slice value, const struct date_orders *orders, struct field_time *time)
{
	AUTO_BUF unescaped = { 0 };
	AUTO_BUF expanded = { 0 };
	struct slice text = without_exponent(json_unescape(value, &unescaped), &expanded);
	struct slice rest = text;

	*time = (struct field_time){ .doubt = date_orders_doubt(orders) };
	if (!stamp_take_epoch(&rest, &time->stamp, &time->fraction) || rest.len) {
		*time = (struct field_time){ .doubt = date_orders_doubt(orders) };
		rest = text;
		slice_skip(&rest, S("["));
		if (!stamp_take_ordered(&rest, &time->doubt, &time->stamp, &time->fraction))
			return false;
	}
	if (text.ptr != value.ptr)
		time->fraction = S("");
	return true;
}

/* Whether the user would expect a time of it: a duration or an uptime is none. */
static bool should_be_time(struct slice value)
{
	size_t digits = count_digits(value);
	struct slice rest = slice_from(value, digits);

	if (slice_skip(&rest, S(".")))
		rest = slice_from(rest, count_digits(rest));
	return digits ? digits >= EPOCH_DIGITS - 1 || rest.len > 2 : value.len > 1;
}

static bool add_time(struct fields *f, const struct field_name *name, struct slice value,
		     bool better)
{
	struct field_time time;

	if (!read_time(value, f->orders, &time)) {
		if (!name->vague && should_be_time(value))
			f->unread = value;
		*(slice_has(slice_head(value, 3), ':') ? &f->clock : &f->day) = value;
		return false;
	}
	if (time.stamp.kind == STAMP_UTC)
		f->zoned = time;
	if (better)
		f->time = time;
	return true;
}

static enum level level_of_number(uint64_t n, enum level_scale scale)
{
	/* The lowest numbers of debug, info, warning, error and fatal, and the first beyond. */
	static const uint16_t steps[][LEVEL_COUNT] = {
		[SCALE_USUAL] = { 10, 30, 40, 50, 60, 100 },
		[SCALE_PYTHON] = { 1, 20, 30, 40, 50, 100 },
		[SCALE_OPENTELEMETRY] = { 1, 9, 13, 17, 21, 25 },
	};
	static const uint16_t monolog[LEVEL_COUNT] = { 100, 200, 300, 400, 500, 601 };
	const uint16_t *step = scale == SCALE_USUAL && n >= monolog[0] ? monolog : steps[scale];

	if ((scale == SCALE_USUAL || scale == SCALE_SYSLOG) && n < 8)
		return level_from_priority(n);
	return partition_point(i, LEVEL_COUNT, step[i] <= n) % LEVEL_COUNT;
}

static enum level level_of(const struct field_name *name, struct slice key, struct slice value)
{
	size_t letters = 0;
	uint64_t number;

	/* Only the journal's PRIORITY is surely syslog's; jobs and queues have priorities too. */
	if (slice_to_u64(value, &number))
		return name->scale == SCALE_SYSLOG && !slice_eq(key, S("PRIORITY"))
			       ? LEVEL_UNKNOWN
			       : level_of_number(number, name->scale);
	/* Mongo writes D2, Go's slog ERROR+4, and some add a mark, as in error: */
	while (letters < value.len && is_letter(value.ptr[letters]))
		letters++;
	if (letters < value.len && !is_digit(value.ptr[value.len - 1]) &&
	    (letters + 1 < value.len || is_word(value.ptr[letters])))
		return LEVEL_UNKNOWN;
	return level_from_word(slice_head(value, letters));
}

static bool add_level(struct fields *f, enum level level)
{
	f->level = level ? level : f->level;
	return level;
}

void fields_add(struct fields *f, const struct field_name *name, struct slice key,
		struct slice value)
{
	if (!name || name->role == ROLE_PARENT)
		return;

	/* GELF marks the sender's own fields with an underscore. */
	struct field field = { name, slice_starts(key, S("_")), slice_trim(value) };
	struct field *best = &f->best[name->role];
	bool better = !best->name || name < best->name ||
		      (name == best->name && best->extra && !field.extra);

	f->named[name->role] |= !name->vague;
	if (name->role == ROLE_TIME)
		better &= add_time(f, name, field.text, better);
	else if (name->role == ROLE_LEVEL)
		better = better && add_level(f, level_of(name, key, field.text));
	else if (name->role == ROLE_HOST)
		better &= field.text.len && !slice_eq(field.text, S("-"));
	if (better)
		*best = field;
}

/* Whether a local time and a time with its zone can be the same moment. */
static bool same_moment(const struct stamp *local, const struct stamp *zoned)
{
	int64_t offset = llabs(local->seconds - zoned->seconds);

	return local->kind == STAMP_LOCAL && zoned->kind == STAMP_UTC &&
	       offset <= FARTHEST_ZONE + 1 && (offset + 1) % ZONE_STEP <= 2;
}

static void choose_time(struct fields *f)
{
	if (f->day.len && f->clock.len && (!f->time.stamp.kind)) {
		AUTO_BUF joined = { 0 };

		buf_printf(&joined, "%.*s %.*s", FMT(f->day), FMT(f->clock));
		read_time(buf_slice(&joined), f->orders, &f->time);
		f->time.fraction = S("");
	}
	if (same_moment(&f->time.stamp, &f->zoned.stamp))
		f->time = f->zoned;
}

struct fields fields_read(const struct fields_file *file, struct slice line)
{
	struct fields f = { file->orders };

	line = line_content(line);
	file->read(&f, line, file->context);
	choose_time(&f);
	return f;
}

void fields_learn(const struct fields_file *file, struct slice head, const struct file_info *info,
		  struct date_orders *orders)
{
	for (struct slice line; slice_next(&head, '\n', &line);) {
		struct fields f = fields_read(file, line);

		date_orders_note(orders, &f.time.doubt, info);
	}
}

struct opened {
	struct fields_file file;
	struct date_orders orders;
};

struct fields_file *fields_open(struct slice head, const struct file_info *info,
				fields_reader *read)
{
	struct opened *opened = NEW(struct opened);

	opened->file.read = read;
	fields_learn(&opened->file, head, info, &opened->orders);
	opened->file.orders = &opened->orders;
	return &opened->file;
}

/* The header is the line up to its time, or a host after that, unless the message comes first. */
static uint32_t head_length(const struct fields *f, struct slice line)
{
	const struct field *message = &f->best[ROLE_MESSAGE];
	size_t limit = message->name ? (size_t)(message->text.ptr - line.ptr) : line.len;
	size_t length = 0;

	for (enum field_role role = ROLE_TIME; role <= ROLE_HOST; role++) {
		if (!f->best[role].name)
			break;

		size_t end = (size_t)(slice_end(f->best[role].text) - line.ptr) + 1;

		if (end > MIN(limit, LONGEST_HEAD))
			break;
		length = MAX(length, end);
	}
	return (uint32_t)length;
}

/*
 * A program's own entry has only prose as its message, where any JSON is a quotation. An entry
 * carries another program's line if it names that program, or has the line as its `log`.
 */
static unsigned barred_within(const struct fields *f, bool is_priority)
{
	const struct field_name *message = f->best[ROLE_MESSAGE].name;

	if (f->level && !is_priority)
		return ALL_LAYERS;
	if (is_priority || f->named[ROLE_PROGRAM] || (message && !strcmp(message->name, "log")))
		return 0;
	return LAYER_ENVELOPE | LAYER_JSON | LAYER_LOGFMT | LAYER_SYSLOG | LAYER_COMPOSE;
}

void fields_peel(const struct fields *f, struct peeled_line *p)
{
	const struct field *message = &f->best[ROLE_MESSAGE];
	bool is_priority = f->level && f->best[ROLE_LEVEL].name->scale == SCALE_SYSLOG;
	struct line_info said = { f->time.stamp, f->level, .head_len = head_length(f, p->message),
				  .host = f->best[ROLE_HOST].text, .fraction = f->time.fraction };

	peeled_learn(p, &said, is_priority);
	peeled_learn_program(p, f->best[ROLE_PROGRAM].text, f->best[ROLE_PID].text);
	p->entry = p->message;
	p->is_crowded |= f->crowded;
	peeled_enter_string(p, message->text);
	p->barred = barred_within(f, is_priority);
}

bool fields_peel_entry(fields_reader *read, struct peeled_line *p)
{
	struct fields f = fields_read(&(struct fields_file){ read }, p->message);
	bool has_time = f.time.stamp.kind && f.named[ROLE_TIME];
	bool has_level = f.level && f.named[ROLE_LEVEL];

	if (!f.structured || has_time + has_level + f.named[ROLE_MESSAGE] < 2)
		return false;
	if (!has_time)
		f.time = (struct field_time){ 0 };
	fields_peel(&f, p);
	return true;
}

static void warn_about_time(const struct fields *f, struct sink *sink)
{
	if (!f->time.stamp.kind && f->unread.len)
		sink_warn(sink, "cannot read \"%.*s\" as a time; the line has none of its own",
			  FMT(slice_head(f->unread, QUOTED)));
	else
		date_orders_warn(f->orders, &f->time.doubt, sink);
}

void fields_parse(const void *state, struct slice line, struct line_info *info, struct sink *sink)
{
	struct fields f = fields_read(state, line);
	AUTO_PEELED p = peeled_start(line);

	if (f.structured) {
		warn_about_time(&f, sink);
		fields_peel(&f, &p);
		p.found = LAYER_JSON;
	} else {
		peeled_enter(&p, line_content(line));
	}
	peeled_warn(&p, sink);
	peel_layers(&p, INNER_LAYERS & ~(p.found ? 0 : LAYER_COMPOSE));
	*info = peeled_finish(&p);
}

static bool shows_entry(const struct fields_file *file, const struct file_head *head,
			bool (*is_entry)(const struct fields *))
{
	vec_each(line, &head->sample) {
		struct fields f = fields_read(file, *line);

		if (f.structured && is_entry(&f))
			return true;
	}
	return false;
}

int fields_probe(const struct file_head *head, fields_reader *read,
		 bool (*is_entry)(const struct fields *))
{
	struct slice rest = head->text;
	const struct fields_file file = { read };
	size_t lines = 0;
	size_t entries = 0;
	bool first = false;

	if (!shows_entry(&file, head, is_entry))
		return 0;
	for (struct slice line; slice_next(&rest, '\n', &line);) {
		struct fields f = fields_read(&file, line);
		bool entry = f.structured && is_entry(&f);

		/* Blank lines, comments and the indented lines of a stack trace say nothing. */
		line = line_content(line);
		if (!entry && (!line.len || is_space(*line.ptr) || *line.ptr == '#'))
			continue;
		first |= entry && !lines;
		entries += entry;
		lines++;
	}
	return entries && (first || entries * 3 >= lines) ? 61 + (int)(entries * 30 / lines) : 0;
}
