#include "formats/nodes/values.h"

#include "base/hostlist.h"
#include "base/zone.h"

enum { REASON_LIMIT = 1024, LONGEST_DATE = 64 };

/* The long and short names of states and of their flags, each followed by a space. */
static const struct {
	const char *names;
	enum report_kind kind;
	unsigned out;
} states[] = {
	{ "DOWN REBOOT^ BOOT^ REBOOT_ISSUED ", REPORT_OUT, OUT_DOWN },
	{ "DRAIN DRAINED DRAINING DRNG FAIL FAILING FAILG INVAL INVALID_REG ", REPORT_OUT,
	  OUT_DRAIN },
	{ "IDLE ALLOCATED ALLOC MIXED MIX COMPLETING COMP RESERVED RESV PLANNED PLND BLOCKED BLOCK "
	  "MAINT MAINTENANCE ",
	  REPORT_UP },
	/* These stand in place of the state, or say that there is none yet. */
	{ "FUTURE FUTR UNKNOWN UNK REBOOT BOOT CLOUD POWER_DOWN POW_DN POWER_UP POW_UP "
	  "POWERING_DOWN POWRING_DN POWERED_DOWN POWERED_DN POWERING_UP PERFCTRS NPC ",
	  REPORT_NAMED },
};

/* A sign after the name tells of power saving, a reboot and so on. */
static size_t state_named(struct slice word)
{
	for (; word.len; word.len--) {
		for (size_t i = 0; i < COUNT_OF(states); i++)
			if (slice_is_among(word, slice_of(states[i].names), ' '))
				return i;
		if (!slice_has(S("*~#!%$@^-"), word.ptr[word.len - 1]))
			break;
	}
	return SIZE_MAX;
}

bool node_state_read(struct slice text, struct node_report *report)
{
	struct slice word;

	slice_cut(&text, '+', &word);

	size_t base = state_named(word);

	if (base == SIZE_MAX)
		return false;
	report->out = states[base].out;
	while (slice_next(&text, '+', &word)) {
		size_t flag = state_named(word);

		report->out |= flag == SIZE_MAX ? 0 : states[flag].out;
	}
	report->kind = report->out ? REPORT_OUT : states[base].kind;
	return true;
}

bool is_node_list(struct slice text)
{
	struct error ignored;
	size_t count;

	for (size_t i = 0; i < text.len; i++)
		if (!is_word(text.ptr[i]) && !slice_has(S("-.[],"), text.ptr[i]))
			return false;
	return text.len && hostlist_count(text, &count, &ignored) >= 0 && count;
}

bool node_time_read(struct slice text, struct date_doubt *doubt, int64_t *time)
{
	struct stamp stamp;
	struct slice fraction;
	int64_t repeated;

	*time = TIME_NONE;
	if (!text.len || slice_is_among(text, S("Unknown None N/A NA"), ' '))
		return true;
	if (!stamp_take_ordered(&text, doubt ? doubt : &(struct date_doubt){ 0 }, &stamp,
				&fraction) &&
	    !stamp_take_epoch(&text, &stamp, &fraction))
		return false;
	if (text.len || (stamp.kind != STAMP_UTC && stamp.kind != STAMP_LOCAL))
		return false;
	if (stamp.kind == STAMP_LOCAL)
		zone_moments(stamp.seconds, &stamp.seconds, &repeated);
	if (stamp.seconds > 0 && stamp.seconds <= UINT32_MAX)
		*time = stamp.seconds * MICROS;
	return true;
}

int64_t date_line_read(struct slice line)
{
	int64_t time;

	slice_skip(&line, S("#"));
	if (line.len > LONGEST_DATE)
		return TIME_NONE;
	return node_time_read(slice_trim(line), NULL, &time) ? time : TIME_NONE;
}

struct node_report node_report_of_snapshot(const struct file_info *file, int64_t date)
{
	if (date != TIME_NONE)
		return node_report_at(WITNESS_SNAPSHOT, date);
	return node_report_at(WITNESS_UNDATED, MIN(MAX(file->mtime, 1), UINT32_MAX) * MICROS);
}

void node_report_emit(struct sink *sink, const struct node_report *report)
{
	struct node_report stored = *report;
	AUTO_BUF key = { 0 };
	AUTO_BUF value = { 0 };

	stored.reason = slice_head(slice_trim(report->reason), REASON_LIMIT);
	if (slice_is_among(stored.reason, S("none (null)"), ' '))
		stored.reason.len = 0;
	node_report_encode(&stored, &key, &value);
	sink_fact(sink, FACT_NODE, buf_slice(&key), buf_slice(&value));
}

void node_line_describe(struct line_info *info, int64_t time, struct slice nodes)
{
	info->is_timeless = time == TIME_NONE;
	if (time != TIME_NONE)
		info->stamp = (struct stamp){ time / MICROS, 0, STAMP_UTC };
	if (host_is_list(nodes) ||
	    (nodes.len && !slice_has(nodes, '[') && !slice_has(nodes, ','))) {
		info->host = nodes;
		info->host_is_subject = true;
	}
}
