/*
 * The table of `amd-smi monitor`. Its lines arrive as they do for NVIDIA's tools
 * (../nvidia/tool.h).
 *
 *     GPU  XCP  POWER   GPU_T   MEM_T   GFX_CLK   GFX%   MEM%   ENC%      VRAM_USAGE
 *       0    0   32 W   58 °C   58 °C  1115 MHz    6 %    1 %    N/A    2.9/ 15.9 GB
 */
#include "base/intern.h"
#include "formats/counters/amd/fields.h"
#include "formats/counters/nvidia/tool.h"
#include "formats/counters/plain_value.h"
#include "formats/counters/table/columns.h"

/* The names in the CSV. Other headings are those names in capitals. */
static const struct {
	const char *heading, *name;
} headings[] = {
	{ "POWER", "power_usage" },
	{ "PWR_CAP", "max_power" },
	{ "GPU_T", "hotspot_temperature" },
	{ "GPU_TEMP", "hotspot_temperature" },
	{ "MEM_T", "memory_temperature" },
	{ "MEM_TEMP", "memory_temperature" },
	{ "GFX%", "gfx" },
	{ "GFX_UTIL", "gfx" },
	{ "MEM%", "mem" },
	{ "MEM_UTIL", "mem" },
	{ "ENC%", "encoder" },
	{ "ENC_UTIL", "encoder" },
	{ "DEC%", "decoder" },
	{ "DEC_UTIL", "decoder" },
	{ "SINGLE_ECC", "single_bit_ecc" },
	{ "DOUBLE_ECC", "double_bit_ecc" },
	{ "VRAM%", "vram_percent" },
	{ "GTT%", "gtt_percent" },
};

struct amd_monitor {
	struct gpu_tool tool;
	struct interner names;
	VEC(uint32_t) columns;   /* in `names` */
	VEC(struct slice) cells; /* of the current line */
	size_t gpu_at;           /* 1 below a timestamp */
	size_t usage_at;         /* `used/total GB` is this column and the next; or SIZE_MAX */
	uint64_t latest;         /* the line of the header or the latest row */
};

/* Takes `TIMESTAMP GPU` or `GPU`, with which the table of processes starts too. */
static bool take_opening(struct slice *line)
{
	*line = slice_trim(without_bom(*line));
	if (slice_skip(line, S("TIMESTAMP ")))
		*line = slice_trim(*line);
	return slice_skip(line, S("GPU "));
}

static bool is_header(struct slice line)
{
	if (!take_opening(&line))
		return false;

	struct slice first = slice_take_word(&line);

	if (slice_eq(first, S("XCP")))
		first = slice_take_word(&line);
	/* Other tables have this heading too, beside columns of their own. */
	if (slice_eq(first, S("POWER")) && !word_next(&line, &first))
		return true;
	return word_among(first, S("PWR_CAP,GPU_T,GPU_TEMP,GFX_*,MEM%,MEM_UTIL,ENC%,ENC_UTIL,DEC%,"
				   "DEC_UTIL,SINGLE_ECC,VRAM_*,GTT_*,PCIE_BW,PVIOL"));
}

static void add_column(struct amd_monitor *m, struct slice heading)
{
	AUTO_BUF name = { 0 };

	for (size_t i = 0; i < heading.len; i++)
		buf_addc(&name, to_lower(heading.ptr[i]));
	for (size_t i = 0; i < COUNT_OF(headings); i++)
		if (slice_eq(heading, slice_of(headings[i].heading)))
			buf_set(&name, slice_of(headings[i].name));
	vec_push(&m->columns, intern(&m->names, buf_slice(&name)));
}

static void take_header(struct amd_monitor *m, struct slice line)
{
	intern_clear(&m->names);
	m->columns.len = 0;
	m->usage_at = SIZE_MAX;
	for (struct slice name; m->columns.len < TABLE_COLUMNS && word_next(&line, &name);) {
		if (word_among(name, S("VRAM_USAGE,GTT_USAGE"))) {
			m->usage_at = m->columns.len;
			add_column(m, S("vram_used"));
			name = S("vram_total");
		}
		add_column(m, name);
	}
	m->gpu_at = intern_find(&m->names, S("timestamp")) == 0;
	m->latest = m->tool.count;
	gpu_header(&m->tool);
}

/* The cells are the words that are no units. */
static void split_row(struct amd_monitor *m, struct slice line)
{
	m->cells.len = 0;
	for (struct slice word; m->cells.len <= m->columns.len && word_next(&line, &word);) {
		struct slice used;

		if (word_among(word, S("W,°C,'C,C,MHz,%,MB,GB,Mb/s")))
			continue;
		if (m->cells.len == m->usage_at && number_is_missing(word))
			vec_push(&m->cells, word);
		else if (m->cells.len == m->usage_at && slice_cut(&word, '/', &used))
			vec_push(&m->cells, used);
		else if (m->cells.len == m->usage_at)
			word = used;
		if (word.len)
			vec_push(&m->cells, word);
	}
}

/* Columns of states, such as TVIOL_ACTIVE, stay in the line. */
static void write_cell(struct amd_monitor *m, size_t column, bool in_gigabytes)
{
	struct metric metric = { intern_text(&m->names, m->columns.at[column]) };
	struct slice cell = m->cells.at[column];
	struct number_reading reading;
	enum cell_kind kind = number_read(cell, '.', &reading);
	bool is_known = amd_describe(&metric);

	if (in_gigabytes && slice_eq(metric.unit, S("MiB")))
		metric.unit = S("GiB");
	if (kind == CELL_NUMBER)
		gpu_number(&m->tool, metric, &reading.number);
	else if (is_known)
		(kind == CELL_MISSING ? gpu_missing : gpu_refuse)(&m->tool, metric, cell);
}

static void write_row(struct amd_monitor *m, struct slice line)
{
	struct gpu_tool *t = &m->tool;
	struct sample sample = gpu_line_sample(t);
	size_t first = m->gpu_at + 1;
	bool in_gigabytes = m->usage_at != SIZE_MAX && !slice_find(line, S(" MB"));

	if (m->gpu_at && !column_read_time(m->cells.at[0], &sample.time))
		sink_warn(t->sink, "the timestamp is not a time; the row's values have none");
	gpu_label(t, "gpu", m->cells.at[m->gpu_at]);
	first += intern_find(&m->names, S("xcp")) == first; /* the GPU's number among partitions */
	gpu_sample(t, &sample);
	for (size_t i = first; i < m->columns.len; i++)
		write_cell(m, i, in_gigabytes);
}

/* After a program's lines, a row needs a timestamp or units to tell it from their numbers. */
static bool is_row(const struct amd_monitor *m, struct slice line)
{
	int64_t time;

	if (m->cells.len <= m->gpu_at + 1 || !slice_is_u64(m->cells.at[m->gpu_at]))
		return false;
	if (m->tool.count == m->latest + 1 && m->cells.len * 2 > m->columns.len)
		return true;
	if (m->gpu_at)
		return column_read_time(m->cells.at[0], &time);
	return m->cells.len == m->columns.len &&
	       (m->tool.own_file || slice_find(line, S(" W ")) || slice_find(line, S(" MHz")));
}

static void take_line(void *state, struct slice line)
{
	struct amd_monitor *m = state;
	struct slice rest = line;

	if (is_header(line)) {
		take_header(m, line);
		return;
	}
	if (take_opening(&rest) && slice_find(rest, S(" PID ")))
		m->columns.len = 0;
	if (!m->columns.len)
		return;
	split_row(m, line);
	if (!is_row(m, line)) {
		/* A blank line ends each round. */
		m->latest += !m->cells.len && m->tool.count == m->latest + 1;
		return;
	}
	if (m->cells.len == m->columns.len)
		write_row(m, line);
	else
		plain_warn_ragged(m->tool.sink, m->columns.len, m->cells.len);
	m->latest = m->tool.count;
}

static bool monitor_owns(struct slice line)
{
	return is_digit(*slice_trim(line).ptr);
}

static void monitor_release(void *state)
{
	struct amd_monitor *m = state;

	intern_release(&m->names);
	vec_release(&m->columns);
	vec_release(&m->cells);
}

static const struct gpu_format format = {
	.name = "amd-smi",
	.state_bytes = sizeof(struct amd_monitor),
	.begins = is_header,
	.owns = monitor_owns,
	.take = take_line,
	.release = monitor_release,
};

DEFINE_GPU_READER(amd_smi_reader, format, "amd-smi", "the table of amd-smi monitor");
