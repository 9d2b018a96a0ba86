/*
 * A sample's labels are `block` (the number of its report), `rank`, `interval` (with -I, the
 * seconds from the start) and the place that -A, --per-core and so on or -G give. A value also has
 * `running`, the percentage of the time that it was counted, if that is below 100, and `counter` if
 * its event comes again in one report.
 *
 * The closing times become the metrics `elapsed`, `user` and `sys`, and each interval's length the
 * metric `interval`. "# started on" gives the time. The rows of --summary and perf's own figures,
 * such as "insn per cycle", are not values, except those of topdown.h.
 */
#include "formats/counters/perf/report.h"

#include <inttypes.h>

#include "base/intern.h"
#include "formats/counters/plain_value.h"

enum {
	LONGEST_COMMAND = 512,
	MOST_KEY_BYTES = 16 << 20, /* of one interval's keys, after which they are forgotten */
	MICRO_DIGITS = 6,
	LONGEST_SECONDS = 2000000000,
};

/* A block's first event in its first place, by which a summary or the next run is recognised. */
struct report_leader {
	struct buf key;
	struct number sum;
	uint64_t count;
	bool multiplexed;
};

struct perf_report {
	struct counters *writer;
	const struct window *window;
	struct sink *sink;
	struct buf rank;

	bool started, titled; /* since the last row */
	int64_t next_time;
	struct buf command, runs; /* from the title */

	uint64_t block;
	int64_t time;
	bool delimited;  /* the block had a line that starts it, and so will the next */
	bool summing_up; /* its intervals are over */
	struct report_leader leader;
	struct buf interval; /* as written; empty if the block has none */
	struct number seconds;

	/* The interval's samples, each with its first line, and events, each with its count. */
	struct interner keys;
	VEC(uint64_t) uses;
	struct buf key, block_text, repeat_text;
	bool warned_of_repeat;
};

struct perf_report *perf_report_new(struct counters *writer, struct slice rank)
{
	struct perf_report *r = NEW(struct perf_report);

	r->writer = writer;
	buf_set(&r->rank, rank);
	return r;
}

void perf_report_free(struct perf_report *r)
{
	buf_release(&r->rank);
	buf_release(&r->command);
	buf_release(&r->runs);
	intern_release(&r->keys);
	vec_release(&r->uses);
	buf_release(&r->leader.key);
	buf_release(&r->interval);
	buf_release(&r->key);
	buf_release(&r->block_text);
	buf_release(&r->repeat_text);
	free(r);
}

void perf_report_begin(struct perf_report *r, const struct window *window, struct sink *sink)
{
	r->window = window;
	r->sink = sink;
}

void perf_report_started(struct perf_report *r, int64_t time)
{
	r->started = true;
	r->next_time = time;
}

/* `Performance counter stats for './a 4' (10 runs):` */
void perf_report_titled(struct perf_report *r, struct slice line)
{
	struct slice head;
	struct slice runs = S("");

	line = slice_trim(line);
	slice_cut(&line, '\'', &head);
	slice_chop(&line, S(":"));

	const char *open = slice_ends(line, S(" runs)")) ? memrchr(line.ptr, '(', line.len) : NULL;

	if (open) {
		runs = slice_between(open + 1, slice_end(line) - strlen(" runs)"));
		line = slice_trim(slice_between(line.ptr, open));
	}
	slice_chop(&line, S("'"));
	buf_set(&r->command, slice_head(line, LONGEST_COMMAND));
	if (line.len > LONGEST_COMMAND)
		buf_printf(&r->command, "...%016" PRIx64, slice_hash(line, 0));
	buf_set(&r->runs, runs);
	r->titled = true;
}

static bool read_plain(struct slice text, struct number *number)
{
	struct number_reading reading;

	if (number_read(text, perf_plain_mark(text), &reading) != CELL_NUMBER)
		return false;
	*number = reading.number;
	return true;
}

static bool is_multiplexed(const struct perf_row *row)
{
	struct number percent;

	return read_plain(row->running, &percent) &&
	       number_compare(percent, (struct number){ 100, 0 }) < 0;
}

/* The row's place and cgroup with one more text, of a kind that keeps such texts apart. */
static struct slice key_of(struct perf_report *r, const struct perf_row *row, char kind,
			   struct slice text)
{
	r->key.len = 0;
	buf_addc(&r->key, kind);
	put_text(&r->key, row->place);
	put_text(&r->key, row->cgroup);
	buf_add(&r->key, text);
	return buf_slice(&r->key);
}

static uint64_t *use_of(struct perf_report *r, struct slice key)
{
	uint32_t id = intern(&r->keys, key);

	if (id == r->uses.len)
		vec_push(&r->uses, 0);
	return &r->uses.at[id];
}

static void forget_samples(struct perf_report *r)
{
	intern_clear(&r->keys);
	r->uses.len = 0;
}

static bool is_leader(struct perf_report *r, const struct perf_row *row)
{
	return slice_eq(key_of(r, row, 'e', row->event), buf_slice(&r->leader.key));
}

static void start_block(struct perf_report *r, const struct perf_row *row)
{
	r->block_text.len = r->interval.len = 0;
	buf_add_decimal(&r->block_text, ++r->block);
	r->time = r->started ? r->next_time : TIME_NONE;
	r->delimited = r->started || r->titled;
	if (!r->titled)
		r->command.len = r->runs.len = 0;
	r->summing_up = false;
	r->seconds = (struct number){ 0 };
	r->leader = (struct report_leader){ .key = r->leader.key };
	buf_set(&r->leader.key, key_of(r, row, 'e', row->event));
	forget_samples(r);
}

/*
 * Whether the row starts the summary of the intervals, and not another run. Most forms do not mark
 * their summary. It equals the intervals' sum but for rounding, or roughly if each was scaled for
 * multiplexing.
 */
static bool sums_up(struct perf_report *r, const struct perf_row *row, const struct number *value)
{
	const struct report_leader *leader = &r->leader;

	if (row->summary || !is_leader(r, row))
		return row->summary;
	if (!value || !leader->count)
		return !value && !leader->count;

	struct number gap = number_subtract(*value, leader->sum);
	struct number share = { value->digits, value->exponent - (leader->multiplexed ? 1 : 4) };
	struct number rounding = { leader->count + 1, -2 };

	gap.digits = gap.digits < 0 ? -gap.digits : gap.digits;
	return number_compare(gap, number_add(share, rounding)) <= 0;
}

/* Starts a block or a summary if the row is the first of one. */
static void place_row(struct perf_report *r, const struct perf_row *row, const struct number *value)
{
	struct number seconds;
	bool fresh = r->started || !r->block;

	if (read_plain(row->interval, &seconds)) {
		fresh |= !r->interval.len || r->summing_up ||
			 number_compare(seconds, r->seconds) < 0;
	} else if (!fresh && r->interval.len && !r->summing_up) {
		r->summing_up = sums_up(r, row, value);
		fresh = !r->summing_up;
		forget_samples(r);
	} else if (!row->summary) {
		fresh |= r->titled || (!r->delimited && is_leader(r, row));
	}
	if (fresh)
		start_block(r, row);
	r->started = r->titled = false;
}

static int64_t sample_time(const struct perf_report *r)
{
	struct number micros = r->seconds;

	if (r->time == TIME_NONE ||
	    number_compare(micros, (struct number){ LONGEST_SECONDS, 0 }) > 0 || micros.digits < 0)
		return TIME_NONE;
	for (; micros.exponent < -MICRO_DIGITS; micros.exponent++)
		micros.digits /= 10;
	for (; micros.exponent > -MICRO_DIGITS; micros.exponent--)
		micros.digits *= 10;
	return r->time + (int64_t)micros.digits;
}

/* `repeat` numbers the counters of an event that was asked for more than once. */
static void start_sample(struct perf_report *r, size_t at, const struct perf_row *row,
			 struct slice repeat)
{
	AUTO_BUF running = { 0 };
	struct number percent;
	uint64_t line = r->window->first_number + at;
	uint64_t *first_line = use_of(r, key_of(r, row, 's', repeat));

	if (!*first_line)
		*first_line = line;
	if (is_multiplexed(row) && read_plain(row->running, &percent))
		number_print(&running, percent);

	const struct {
		struct slice name, text;
		unsigned flags;
		bool even_if_empty;
	} all[] = {
		{ S("block"), buf_slice(&r->block_text) },
		{ S("rank"), buf_slice(&r->rank) },
		{ S("interval"), row->interval },
		{ row->place.len ? slice_of(row->place_label) : S(""), row->place },
		{ S("cgroup"), row->cgroup },
		{ S("counter"), repeat },
		{ S("running"), buf_slice(&running) },
		/* Reports of one command are repeats (metrics/repeats.h); intervals are not. */
		{ S("command"), r->interval.len ? S("") : buf_slice(&r->command), METRIC_NOTE,
		  !r->interval.len },
		{ S("runs"), buf_slice(&r->runs), METRIC_NOTE },
		{ row->error_is_absolute ? S("error") : S("error%"), row->error, METRIC_NOTE },
		{ S("utilized"), row->utilized, METRIC_NOTE },
	};
	struct sample sample = { sample_number(*first_line, 0), line, sample_time(r) };
	struct label_cell labels[COUNT_OF(all)];
	size_t count = 0;

	for (size_t i = 0; i < COUNT_OF(all); i++) {
		struct metric name = { all[i].name, .flags = all[i].flags };

		if (all[i].text.len || all[i].even_if_empty)
			labels[count++] =
				(struct label_cell){ counters_name(r->writer, name), all[i].text };
	}
	counters_sample(r->writer, at, &sample, labels, count);
}

/* Whether the next intervals are so much shorter than `first` that the file has lost its start. */
static bool starts_late(const struct perf_report *r, size_t at, struct number first)
{
	struct number second = first;

	while (++at < r->window->count) {
		struct slice line = slice_trim(r->window->lines[at]);
		struct slice text;
		struct number seconds;

		slice_skip(&line, S("{\"interval\" : "));
		if (!perf_take_interval(&line, &text) || !read_plain(text, &seconds) ||
		    number_compare(seconds, second) < 0)
			return false;
		if (!number_compare(second, first)) {
			second = seconds;
		} else if (number_compare(seconds, second)) {
			/* Only a third interval shows that the second was not cut short. */
			struct number length = number_subtract(second, first);

			return number_compare(number_subtract(first, length),
					      number_add(length, length)) > 0;
		}
	}
	return false;
}

/* Gives an interval's length to its first sample only, so that lengths add up to the run time. */
static void enter_interval(struct perf_report *r, size_t at, const struct perf_row *row)
{
	struct perf_row whole = *row;
	struct number seconds;

	if (slice_eq(row->interval, buf_slice(&r->interval)) ||
	    !read_plain(row->interval, &seconds))
		return;

	struct number length = number_subtract(seconds, r->seconds);
	bool unknown = !r->interval.len && !r->delimited && starts_late(r, at, seconds);
	uint32_t metric = counters_name(r->writer, (struct metric){ S("interval"), S("seconds") });

	buf_set(&r->interval, row->interval);
	r->seconds = seconds;
	forget_samples(r);
	whole.running = S("");
	start_sample(r, at, &whole, S(""));
	if (unknown)
		counters_missing(r->writer, metric, S("earlier intervals are not in the file"));
	else
		counters_number(r->writer, metric, &length);
}

/* Where nothing shows the mark, 1.234 is grouped: counts are whole, and others have 2 decimals. */
static bool read_value(struct perf_report *r, const struct perf_row *row, struct number *value)
{
	struct number_reading reading;
	char mark = number_decimal_mark(row->value);

	if (!mark)
		mark = row->decimal;
	if (!mark)
		mark = other_decimal_mark(perf_plain_mark(row->value));

	enum cell_kind kind = number_read(row->value, mark, &reading);

	if (kind == CELL_MISSING)
		return false;
	if (kind == CELL_TEXT || reading.unit.len) {
		plain_warn_stray(r->sink, row->event, row->value);
		return false;
	}
	if (reading.ambiguous && !row->decimal && row->unit.len)
		sink_warn(
			r->sink,
			"%.*s is ambiguous, and nothing in its block shows the decimal mark; read "
			"as a whole number. Run perf with LC_ALL=C",
			FMT(row->value));
	if (reading.number.digits < 0)
		sink_warn(r->sink, "%.*s has a negative count, %.*s", FMT(row->event),
			  FMT(row->value));
	*value = reading.number;
	return true;
}

static struct slice count_repeat(struct perf_report *r, const struct perf_row *row)
{
	uint64_t count = ++*use_of(r, key_of(r, row, 'e', row->event));

	r->repeat_text.len = 0;
	if (count == 1)
		return S("");
	if (!r->warned_of_repeat)
		sink_warn(r->sink,
			  "%.*s comes more than once in one report; sums count each, and the label "
			  "counter tells them apart",
			  FMT(row->event));
	r->warned_of_repeat = true;
	buf_add_decimal(&r->repeat_text, count);
	return buf_slice(&r->repeat_text);
}

/* The clocks count whole nanoseconds. Older versions scale them to milliseconds, and do not say. */
static struct slice unit_of(const struct perf_row *row, const struct number *value)
{
	bool is_clock = slice_starts(row->event, S("task-clock")) ||
			slice_starts(row->event, S("cpu-clock"));

	return !row->unit.len && is_clock && value && value->exponent < 0 ? S("msec") : row->unit;
}

static void write_value(struct perf_report *r, const struct perf_row *row, bool total,
			const struct number *value)
{
	uint32_t metric = counters_name(r->writer, (struct metric){ row->event, unit_of(row, value),
								    total ? METRIC_TOTAL : 0 });

	if (value)
		counters_number(r->writer, metric, value);
	else
		plain_missing(r->writer, metric, row->value);
}

void perf_report_counter(struct perf_report *r, size_t at, const struct perf_row *row)
{
	struct number number;
	const struct number *value = read_value(r, row, &number) ? &number : NULL;

	if (r->keys.text.len > MOST_KEY_BYTES)
		forget_samples(r);
	place_row(r, row, value);
	enter_interval(r, at, row);

	struct slice repeat = count_repeat(r, row);

	if (value && !repeat.len && is_leader(r, row)) {
		r->leader.sum = number_add(r->leader.sum, *value);
		r->leader.count++;
		r->leader.multiplexed |= is_multiplexed(row);
	}
	start_sample(r, at, row, repeat);
	write_value(r, row, r->summing_up, value);
}

void perf_report_seconds(struct perf_report *r, size_t at, const struct perf_row *row)
{
	struct number number;
	const struct number *value = read_value(r, row, &number) ? &number : NULL;

	if (r->started || r->titled || !r->block)
		start_block(r, row);
	r->started = r->titled = false;
	start_sample(r, at, row, S(""));
	write_value(r, row, r->interval.len && slice_eq(row->event, S("elapsed")), value);
}
