/* nvidia-smi --query-gpu as CSV: a row for each GPU and time, whose columns are known by name. */
#include "formats/counters/nvidia/smi.h"
#include "formats/counters/plain_value.h"
#include "formats/counters/table/columns.h"

enum { NAME_BYTES = 100 };

/* The first row that matches counts. */
static const struct {
	const char *names;
	enum smi_role role;
	const char *label;
	unsigned flags;
} kinds[] = {
	{ "timestamp", SMI_TIME },
	{ "hostname,host,node", SMI_HOST },
	{ "job_id,jobid", SMI_JOB },
	{ "index", SMI_LABEL, "gpu" },
	{ "name,gpu_name", SMI_LABEL, "device" },
	{ "uuid,gpu_uuid", SMI_LABEL, "uuid" },
	{ "pci.bus_id,gpu_bus_id", SMI_LABEL, "bus" },
	{ "pid", SMI_LABEL, "pid" },
	{ "process_name", SMI_LABEL, "process" },
	{ "driver_*,vbios_version,serial,gpu_serial,count,pstate,compute_*,display_*,pci.*,"
	  "inforom.*,platform.*,fabric.*,vgpu_*,gom.*,mig.*,gsp.*,c2c.*,accounting.*,ecc.mode.*,"
	  "persistence_mode,addressing_mode,power.management,dramEncryption.*,gpu_recovery_action,"
	  "clocks_event_reasons.*,clocks_throttle_reasons.*,retired_pages.pending,reset_status.*,"
	  "remapped_rows.pending,remapped_rows.failure,"
	  "ecc.errors.uncorrected.aggregate.sram.thresholdExceeded",
	  SMI_TEXT },
	{ "ecc.errors.*,clocks_event_reasons_counters.*,clocks_throttle_reasons_counters.*",
	  SMI_METRIC, NULL, METRIC_CUMULATIVE },
	{ "utilization.*,memory.total,memory.used,memory.free,memory.reserved,temperature.gpu*,"
	  "temperature.memory,power.draw*,power.limit,power.default_limit,power.min_limit,"
	  "power.max_limit,enforced.power.*,module.*,clocks.*,fan.speed,pcie.link.*,"
	  "encoder.stats.*,retired_pages.*,remapped_rows.*,protected_memory.*,used_gpu_memory,"
	  "used_memory",
	  SMI_METRIC },
};

/* `power.draw [W]`. The name is empty if the cell is no field's. */
static struct smi_field read_field(struct slice cell)
{
	struct smi_field field = { 0 };
	struct slice name;

	if (slice_cut(&cell, ' ', &name) &&
	    !(slice_skip(&cell, S("[")) && slice_chop(&cell, S("]"))))
		return field;
	if (!name.len || name.len > NAME_BYTES || !is_letter(*name.ptr))
		return field;
	for (size_t i = 0; i < name.len; i++)
		if (!is_word(name.ptr[i]) && name.ptr[i] != '.')
			return field;
	field.metric = (struct metric){ name, cell };
	for (size_t i = 0; i < COUNT_OF(kinds) && !field.role; i++) {
		if (word_among(name, slice_of(kinds[i].names))) {
			field.role = kinds[i].role;
			field.label = kinds[i].label;
			field.metric.flags = kinds[i].flags;
		}
	}
	return field;
}

/* In a header, most names are the tool's, one is a metric's, and a space follows each comma. */
bool smi_query_begins(struct slice line)
{
	size_t count = 0;
	size_t known = 0;
	bool measures = false;
	bool stands_alone = false; /* unlike a file's name, such as utilization.csv */

	line = slice_trim(without_bom(line));
	if (!line.len || *line.ptr < 'a' || *line.ptr > 'z')
		return false;
	for (struct slice cell; slice_next(&line, ',', &cell); count++) {
		if ((count && !slice_skip(&cell, S(" "))) || count == TABLE_COLUMNS)
			return false;

		struct smi_field field = read_field(cell);

		if (!field.metric.name.len)
			return false;
		known += field.role != SMI_UNKNOWN;
		measures |= field.role == SMI_METRIC;
		stands_alone = field.metric.unit.len ||
			       word_among(cell, S("temperature.*,pcie.link.*,ecc.errors.*"));
	}
	return measures && known * 2 > count && (count > 1 || stands_alone);
}

void smi_query_release(struct smi_query *q)
{
	buf_release(&q->header);
	vec_release(&q->fields);
}

static void take_header(struct smi_query *q, struct slice line)
{
	buf_set(&q->header, line);
	line = buf_slice(&q->header);
	q->fields.len = 0;
	q->marked = q->warned = false;
	for (struct slice cell; slice_next(&line, ',', &cell);) {
		struct smi_field field = read_field(slice_trim(cell));

		if (field.role == SMI_UNKNOWN && field.metric.unit.len)
			field.role = SMI_METRIC;
		vec_push(&q->fields, field);
	}
}

/* Each driver has its own words for a missing value, but all put them in brackets. */
static bool is_placeholder(struct slice cell)
{
	return (slice_starts(cell, S("[")) && slice_ends(cell, S("]")) && is_letter(cell.ptr[1])) ||
	       slice_eq(cell, S("ERR!")) || number_is_missing(cell);
}

/* How well a line's cells suit their fields. */
struct column_fit {
	size_t good, bad;
	bool marked;    /* by a time, a unit or a name that a program's numbers would not have */
	bool bracketed; /* it has a placeholder such as [N/A] */
	bool bare;      /* a number lacks its field's unit */
};

static void judge_cell(struct column_fit *fit, const struct smi_field *field, struct slice cell)
{
	struct number_reading reading;
	int64_t time;
	bool good;

	if (field->role == SMI_TIME) {
		good = column_read_time(cell, &time);
		fit->marked |= good && slice_has(cell, '/');
	} else if (field->role == SMI_METRIC && number_read(cell, '.', &reading) == CELL_NUMBER) {
		good = !reading.unit.len || slice_eq(reading.unit, field->metric.unit);
		fit->marked |= good && reading.unit.len;
		fit->bare |= !reading.unit.len && field->metric.unit.len;
	} else if (field->role == SMI_METRIC) {
		good = cell.len && is_placeholder(cell);
		fit->bracketed |= good && *cell.ptr == '[';
	} else if (slice_eq(field->metric.name, S("index"))) {
		good = slice_is_u64(cell);
	} else {
		fit->marked |= word_among(cell, S("NVIDIA *,Tesla *,GPU-*,00000000:*"));
		return;
	}
	fit->good += good;
	fit->bad += !good;
}

static struct column_fit judge_row(const struct smi_query *q, const struct csv_row *row)
{
	struct column_fit fit = { 0 };

	for (size_t i = 0; i < MIN(row->cells.len, q->fields.len); i++)
		judge_cell(&fit, &q->fields.at[i], row->cells.at[i]);
	return fit;
}

static void start_sample(const struct smi_query *q, struct gpu_tool *t)
{
	struct sample sample = gpu_line_sample(t);

	for (size_t i = 0; i < q->fields.len; i++) {
		const struct smi_field *field = &q->fields.at[i];
		struct slice cell = t->row.cells.at[i];

		if (field->role < SMI_LABEL || is_placeholder(cell))
			continue;
		if (field->role == SMI_LABEL)
			gpu_label(t, field->label, cell);
		else if (field->role == SMI_HOST)
			sample.host = cell;
		else if (field->role == SMI_JOB)
			sample.job = cell;
		else if (!column_read_time(cell, &sample.time))
			sink_warn(t->sink,
				  "the timestamp is not a time; the row's values have none");
	}
	gpu_sample(t, &sample);
}

static void write_value(struct gpu_tool *t, struct smi_field *field, struct slice cell)
{
	struct metric metric = field->metric;
	struct number_reading reading;

	if (number_read(cell, '.', &reading) == CELL_NUMBER) {
		field->role = SMI_METRIC;
		metric.unit = reading.unit.len ? reading.unit : metric.unit;
		gpu_number(t, metric, &reading.number);
	} else if (field->role == SMI_METRIC) {
		(is_placeholder(cell) ? gpu_missing : gpu_refuse)(t, metric, cell);
	}
}

/* Whether a line is meant as a row. A program's output may hold numbers and commas too. */
static bool is_row(struct smi_query *q, struct gpu_tool *t)
{
	struct column_fit fit = judge_row(q, &t->row);
	bool whole = t->row.cells.len == q->fields.len;
	bool follows = t->own_file || t->count == q->latest + 1;

	if (fit.marked && (fit.good >= fit.bad || (fit.good && follows))) {
		q->marked |= whole;
		return whole || follows || t->row.cells.len > 1;
	}
	if (whole && fit.bracketed && !fit.bad && fit.good > 1)
		return true;
	if (!fit.good || (fit.good < fit.bad && !(whole && t->own_file)))
		return false;
	if (follows)
		return t->own_file || (whole && !fit.bad && !fit.bare) || !q->marked;
	if (whole && !fit.bad && !q->marked && !q->warned && sink_listens(t->sink)) {
		sink_warn(t->sink,
			  "rows of bare numbers below other output may not be nvidia-smi's, "
			  "and are not counted; add timestamp to --query-gpu");
		q->warned = true;
	}
	return false;
}

bool smi_query_take(struct smi_query *q, struct gpu_tool *t, struct slice line)
{
	line = slice_trim(line);
	if (!line.len)
		return false;
	if (slice_eq(line, buf_slice(&q->header)) || smi_query_begins(line)) {
		if (!slice_eq(line, buf_slice(&q->header)))
			take_header(q, line);
		gpu_header(t);
		q->latest = t->count;
		return true;
	}
	if (!q->fields.len || csv_row_split(&t->row, &line, 1, ',') != ROW_OK || !is_row(q, t))
		return false;
	q->latest = t->count;
	if (t->row.cells.len != q->fields.len) {
		plain_warn_ragged(t->sink, q->fields.len, t->row.cells.len);
		return true;
	}
	start_sample(q, t);
	for (size_t i = 0; i < q->fields.len; i++)
		if (q->fields.at[i].role <= SMI_METRIC)
			write_value(t, &q->fields.at[i], t->row.cells.at[i]);
	return true;
}
