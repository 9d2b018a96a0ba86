/*
 * `scontrol show node`, on many lines or one. It is a snapshot, taken at the date above it or else
 * at the file's mtime. A record starts with NodeName= and goes on over indented lines.
 */
#include "formats/jobs/accounting.h"
#include "formats/jobs/slurm/key_value_record.h"
#include "formats/nodes/values.h"

enum { SURE = 98, PREAMBLE_LINES = 12 };

struct scontrol_node_reader {
	const struct file_info *file;
	int64_t date; /* on the last line that had only a date */
};

static bool starts_record(struct slice line)
{
	return slice_starts(slice_trim(line_content(line)), S("NodeName="));
}

static bool find_value(struct slice text, const char *name, struct slice *value)
{
	return pair_seek(&text, name) && pair_take(&text, name, value);
}

/* `Reason=TEXT [USER@TIME]`. On one line, other fields may follow. */
static void read_reason(struct slice text, struct node_report *report)
{
	static const char *const later[] = { "Comment", "Extra", "InstanceId", "ReservationName" };
	struct slice line;

	if (!pair_seek(&text, "Reason"))
		return;
	text = slice_from(text, strlen("Reason="));
	slice_cut(&text, '\n', &line);
	for (struct slice rest = line, before, inside, user; slice_cut(&rest, '[', &before);) {
		if (slice_cut(&(struct slice){ rest.ptr, rest.len }, ']', &inside) &&
		    slice_cut(&inside, '@', &user) && !slice_has(user, '[') &&
		    node_time_read(inside, NULL, &report->since) && report->since != TIME_NONE) {
			report->reason = slice_between(line.ptr, rest.ptr - 1);
			return;
		}
	}
	for (size_t i = 0; i < COUNT_OF(later); i++) {
		struct slice rest = line;

		if (pair_seek(&rest, later[i]))
			line = slice_between(line.ptr, rest.ptr);
	}
	report->reason = line;
}

/* The latest time that the record names. The snapshot cannot be older. */
static int64_t latest_time(struct slice text)
{
	static const char *const names[] = { "BootTime", "SlurmdStartTime", "LastBusyTime" };
	int64_t latest = TIME_NONE;
	struct slice value;
	int64_t time;

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (find_value(text, names[i], &value) && node_time_read(value, NULL, &time))
			latest = MAX(latest, time);
	return latest;
}

/* slurm.conf has lines with NodeName= and State= too, but none with what is allocated. */
static bool read_record(struct slice text, struct node_report *report)
{
	struct slice value;
	struct slice rest = text;

	if (!pair_take(&rest, "NodeName", &report->nodes) || !is_node_list(report->nodes) ||
	    !find_value(text, "CPUAlloc", &value) || !find_value(text, "State", &value) ||
	    !node_state_read(value, report))
		return false;
	if (report->kind == REPORT_OUT)
		read_reason(text, report);
	else
		report->since = latest_time(text);
	return true;
}

/* The line after the record that starts at `first`. Mail and editors may strip its indentation. */
static size_t record_end(const struct window *window, size_t first)
{
	size_t end = first + 1;

	for (; end < window->count; end++) {
		struct slice line = slice_trim(line_content(window->lines[end]));

		if (!line.len || starts_record(line) || date_line_read(line) != TIME_NONE)
			break;
	}
	return end;
}

static void emit_record(const struct scontrol_node_reader *r, const struct window *window,
			size_t first, size_t end, struct sink *sink)
{
	struct node_report report = node_report_of_snapshot(r->file, r->date);
	bool is_read = read_record(line_content(accounting_lines(window, first, end - 1)), &report);

	sink_line(sink, is_read ? end - 1 : first);
	if (is_read)
		node_report_emit(sink, &report);
	else
		sink_warn(sink,
			  "the node's record is damaged or cut short; it is stored only as text");
	for (size_t i = first; i < end; i++) {
		/* A host must lie in its own line. */
		node_line_describe(&window->infos[i], r->date,
				   is_read && i == first ? report.nodes : S(""));
	}
}

static size_t scontrol_node_read(void *state, const struct window *window, struct sink *sink)
{
	struct scontrol_node_reader *r = state;
	size_t done = 0;

	while (done < window->count) {
		if (!starts_record(window->lines[done])) {
			int64_t date = date_line_read(line_content(window->lines[done]));

			r->date = date == TIME_NONE ? r->date : date;
			node_line_describe(&window->infos[done++], r->date, S(""));
			continue;
		}

		size_t end = record_end(window, done);

		if (end == window->count && !window->last)
			break;
		emit_record(r, window, done, end, sink);
		done = end;
	}
	return done;
}

static int scontrol_node_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	struct slice rest = head->text;
	enum { FIRST_FIELDS = 256 };
	struct slice line;

	for (int i = 0; i < PREAMBLE_LINES && slice_next(&rest, '\n', &line); i++) {
		struct slice start =
			slice_head(slice_between(line.ptr, slice_end(rest)), FIRST_FIELDS);

		if (starts_record(line))
			return pair_seek(&start, "CPUAlloc") ? SURE : 0;
	}
	return 0;
}

static void *scontrol_node_open(UNUSED struct slice head, const struct file_info *file)
{
	struct scontrol_node_reader *r = NEW(struct scontrol_node_reader);

	*r = (struct scontrol_node_reader){ file, TIME_NONE };
	return r;
}

const struct reader scontrol_node_reader = {
	.name = "scontrol-node",
	.summary = "the output of `scontrol show node`",
	.kind = READS_RECORDS,
	.has_only_results = true,
	.probe = scontrol_node_probe,
	.open = scontrol_node_open,
	.close = free,
	.read = scontrol_node_read,
};
