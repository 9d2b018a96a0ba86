/* dcgmi dmon: a row for each entity, such as `GPU 0`, and interval. */
#include "formats/counters/nvidia/dcgm.h"
#include "formats/counters/nvidia/dmon.h"
#include "formats/counters/plain_value.h"

struct dcgmi {
	struct gpu_tool tool;
	struct dmon table;
};

static bool is_opening(struct slice line)
{
	line = without_bom(line);
	return slice_skip(&line, S("#")) && word_among(slice_trim(line), S("Entity  *"));
}

static bool is_row(struct slice line)
{
	struct slice kind;
	struct slice id;

	return word_next(&line, &kind) && word_next(&line, &id) && slice_is_u64(id) &&
	       word_among(kind, S("GPU,GPU-I,GPU-CI,VGPU,vGPU,Switch,SWITCH,Link,LINK,CPU,Core,"
				  "CPU-Core,CORE,ConnectX"));
}

/* Names, versions and masks are no values. */
static void write_value(struct gpu_tool *t, struct metric metric, struct slice cell)
{
	struct number_reading reading;
	enum cell_kind kind = number_read(cell, '.', &reading);

	if (word_among(metric.name, S("TOTEC,PVIOL,TVIOL,RPCTR")))
		metric.flags = METRIC_CUMULATIVE;
	if (kind == CELL_NUMBER && !dcgm_is_blank(reading.number))
		gpu_number(t, metric, &reading.number);
	else if (kind != CELL_TEXT || word_among(cell, S("<<<*")))
		gpu_missing(t, metric, cell);
	else if (metric.unit.len)
		gpu_refuse(t, metric, cell);
}

/* Joins words with one space between them: the entity, and text such as a device's name. */
static void join_words(word_list *words, size_t wanted)
{
	size_t count = 1;
	bool surplus = words->len > wanted + 1;

	for (size_t i = 1; i < words->len; i++) {
		struct slice *last = &words->at[count - 1];

		if (i == 1 || (surplus && words->at[i].ptr == slice_end(*last) + 1))
			*last = slice_between(last->ptr, slice_end(words->at[i]));
		else
			words->at[count++] = words->at[i];
	}
	words->len = count;
}

static size_t count_values(const word_list *words)
{
	struct number_reading reading;
	size_t count = 0;

	vec_each(word, words)
		count += number_read(*word, '.', &reading) != CELL_TEXT;
	return count;
}

static void take_row(struct dcgmi *d, struct slice line)
{
	struct dmon *table = &d->table;
	struct sample sample = gpu_line_sample(&d->tool);

	dmon_split(table, line);

	/* A program may say `GPU 0 has 80 GB`; the tool pads its cells. */
	if (table->words.len < 3 || (table->words.at[2].ptr == slice_end(table->words.at[1]) + 1 &&
				     count_values(&table->words) + 1 < table->words.len))
		return;
	join_words(&table->words, table->columns.len);
	if (table->words.len != table->columns.len) {
		plain_warn_ragged(d->tool.sink, table->columns.len, table->words.len);
		return;
	}

	struct slice entity = table->words.at[0];
	bool gpu = slice_skip(&entity, S("GPU "));

	gpu_label(&d->tool, gpu ? "gpu" : "device", slice_trim(entity));
	gpu_sample(&d->tool, &sample);
	for (size_t i = 1; i < table->columns.len; i++)
		write_value(&d->tool, table->columns.at[i], table->words.at[i]);
}

static void take_line(void *state, struct slice line)
{
	struct dcgmi *d = state;

	if (is_opening(line))
		dmon_take_names(&d->table, line, d->tool.count);
	else if (!d->table.columns.len)
		return;
	else if (d->tool.count == d->table.header_line + 1 &&
		 word_among(slice_trim(line), S("ID *,Id *")))
		dmon_take_units(&d->table, line);
	else if (is_row(line))
		take_row(d, line);
}

static void dcgmi_release(void *state)
{
	struct dcgmi *d = state;

	dmon_release(&d->table);
}

static const struct gpu_format format = {
	.name = "dcgmi",
	.state_bytes = sizeof(struct dcgmi),
	.begins = is_opening,
	.owns = is_row,
	.take = take_line,
	.release = dcgmi_release,
};

DEFINE_GPU_READER(dcgmi_reader, format, "dcgmi", "dcgmi dmon");
