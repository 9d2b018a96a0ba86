/*
 * A row of pmon is one process, and its values are that process's share of the GPU. So under
 * by-name they are process.utilization.gpu and so on, and gpu_utilization is not derived from them.
 */
#include "formats/counters/nvidia/smi.h"

#include "formats/counters/nvidia/dmon.h"
#include "formats/counters/plain_value.h"
#include "formats/counters/table/columns.h"

enum { PROCESS_COLUMNS = 3 };

struct smi {
	struct gpu_tool tool;
	struct smi_query query;
	struct dmon table;
	size_t gpu_at;   /* the column of the index, after those of the date and the time */
	bool is_pmon;    /* then `pid` and `type` follow that, and `command` comes last */
	uint64_t latest; /* the line of dmon's header or latest row */
};

/* `# gpu pwr ...` or `#Date Time gpu pwr ...`; pmon's has `pid` after `gpu`. */
static bool dmon_begins(struct slice line)
{
	struct slice word;

	line = without_bom(line);
	if (!slice_skip(&line, S("#")))
		return false;
	do {
		if (!word_next(&line, &word))
			return false;
		slice_chop(&word, S(","));
	} while (word_among(word, S("Date,Time")));
	if (!slice_eq(word, S("gpu")) || !word_next(&line, &word))
		return false;
	slice_chop(&word, S(","));
	return word_among(word, S("pid,pwr,sm,mclk,pviol,fb,sbecc,rxpci,gract,smutil,smocc,intutil,"
				  "mmaact,dmmat,hmmat,immat,dram,fp64,fp32,fp16,pcitx,pcirx,nvl*"));
}

static void take_names(struct smi *s, struct slice line)
{
	gpu_header(&s->tool);
	dmon_take_names(&s->table, line, s->tool.count);
	s->gpu_at = 0;
	while (!slice_eq(s->table.columns.at[s->gpu_at].name, S("gpu")) &&
	       s->gpu_at + 1 < s->table.columns.len)
		s->gpu_at++;
	s->is_pmon = s->gpu_at + PROCESS_COLUMNS < s->table.columns.len &&
		     slice_eq(s->table.columns.at[s->gpu_at + 1].name, S("pid"));
	s->latest = s->tool.count;
}

/* A row has an index and then mostly values. After other output, it must also line up. */
static bool is_dmon_row(const struct smi *s, struct slice line)
{
	const struct dmon *d = &s->table;
	struct number_reading reading;
	size_t values = s->is_pmon ? 2 : 0; /* for the type and the command */

	if (d->words.len <= s->gpu_at + 1 || !slice_is_u64(d->words.at[s->gpu_at]))
		return false;
	for (size_t i = s->gpu_at + 1; i < d->words.len; i++)
		values += number_read(d->words.at[i], '.', &reading) != CELL_TEXT;
	if (values * 2 <= d->words.len - s->gpu_at - 1)
		return false;

	bool aligned = slice_end(d->words.at[s->gpu_at]) - line.ptr ==
		       slice_end(d->columns.at[s->gpu_at].name) - d->header.at;
	bool whole = d->words.len == d->columns.len;

	if (s->tool.count == s->latest + 1)
		return whole || aligned;
	return (aligned && d->words.len * 2 > d->columns.len) ||
	       (whole && (s->gpu_at || s->tool.own_file));
}

/* -o DT gives a time. A date or a time of day alone is a label. */
static void date_sample(struct smi *s, struct sample *sample)
{
	AUTO_BUF text = { 0 };
	const struct slice *words = s->table.words.at;

	if (s->gpu_at == 1)
		gpu_label(&s->tool, slice_has(words[0], ':') ? "clock" : "date", words[0]);
	if (s->gpu_at != 2)
		return;
	buf_printf(&text, "%.*s-%.*s-%.*s %.*s", FMT(slice_head(words[0], 4)),
		   FMT(slice_head(slice_from(words[0], 4), 2)), FMT(slice_from(words[0], 6)),
		   FMT(words[1]));
	if (!column_read_time(buf_slice(&text), &sample->time))
		sink_warn(s->tool.sink, "the date is not a time; the row's values have none");
}

static void write_dmon_row(struct smi *s)
{
	const struct dmon *d = &s->table;
	struct gpu_tool *t = &s->tool;
	struct sample sample = gpu_line_sample(t);

	gpu_label(t, "gpu", d->words.at[s->gpu_at]);
	if (s->is_pmon && slice_is_u64(d->words.at[s->gpu_at + 1])) {
		gpu_label(t, "pid", d->words.at[s->gpu_at + 1]);
		gpu_label(t, "process", *vec_last(&d->words));
	}
	date_sample(s, &sample);
	gpu_sample(t, &sample);
	for (size_t i = s->gpu_at + (s->is_pmon ? PROCESS_COLUMNS : 1);
	     i < d->columns.len - s->is_pmon; i++) {
		struct metric metric = d->columns.at[i];
		struct number_reading reading;
		enum cell_kind kind = number_read(d->words.at[i], '.', &reading);

		metric.flags = s->is_pmon ? METRIC_OF_PROCESS : 0;
		if (kind == CELL_NUMBER)
			gpu_number(t, metric, &reading.number);
		else
			(kind == CELL_MISSING ? gpu_missing : gpu_refuse)(t, metric,
									  d->words.at[i]);
	}
}

/* pmon's last cell is a command, which may have spaces. */
static void join_command(struct dmon *d)
{
	if (d->words.len <= d->columns.len)
		return;

	struct slice *command = &d->words.at[d->columns.len - 1];

	*command = slice_between(command->ptr, slice_end(*vec_last(&d->words)));
	d->words.len = d->columns.len;
}

static void take_dmon(struct smi *s, struct slice line)
{
	struct dmon *d = &s->table;

	if (!d->columns.len)
		return;
	dmon_split(d, line);
	if (s->is_pmon)
		join_command(d);
	if (slice_starts(line, S("#"))) {
		if (!d->words.len || !word_among(d->words.at[0], S("Idx,YYYYMMDD,HH:MM:SS")) ||
		    d->columns.at[0].unit.len)
			return;
		gpu_header(&s->tool);
		dmon_take_units(d, line);
	} else if (!is_dmon_row(s, line)) {
		return;
	} else if (d->words.len != d->columns.len) {
		plain_warn_ragged(s->tool.sink, d->columns.len, d->words.len);
	} else {
		write_dmon_row(s);
	}
	s->latest = s->tool.count;
}

static bool is_opening(struct slice line)
{
	return dmon_begins(line) || smi_query_begins(line);
}

static void take_line(void *state, struct slice line)
{
	struct smi *s = state;

	if (dmon_begins(line))
		take_names(s, line);
	else if (!smi_query_take(&s->query, &s->tool, line))
		take_dmon(s, line);
}

static bool smi_owns(struct slice line)
{
	line = slice_trim(line);
	return is_digit(*line.ptr) || *line.ptr == '#' || slice_find(line, S(", "));
}

static void smi_release(void *state)
{
	struct smi *s = state;

	smi_query_release(&s->query);
	dmon_release(&s->table);
}

static const struct gpu_format format = {
	.name = "nvidia-smi",
	.state_bytes = sizeof(struct smi),
	.begins = is_opening,
	.owns = smi_owns,
	.take = take_line,
	.release = smi_release,
};

DEFINE_GPU_READER(nvidia_smi_reader, format, "nvidia-smi",
		  "nvidia-smi's --query-gpu CSV, dmon and pmon");
