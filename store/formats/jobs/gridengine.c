/*
 * Grid Engine's accounting(5): `queue:host:group:owner:name:number:account:priority:...`. Colons in
 * the name, account and category are not escaped, so the columns are found by their shapes.
 */
#include "base/units.h"
#include "formats/jobs/accounting.h"

enum { QUEUE, HOST, GROUP, OWNER, NAME, NUMBER, ACCOUNT, HEAD_COLUMNS };

/* Counted from the priority. */
enum {
	PRIORITY,
	SUBMIT,
	START,
	END,
	FAILED,
	EXIT_STATUS,
	WALLCLOCK,
	MAX_RSS = 9,
	PROJECT = 24,
	SLOTS = 27,
	TASK,
	CPU,
	CATEGORY = 32,
};

/* Counted from the end of the category. */
enum { IO_WAIT, PE_TASK, MAX_VMEM, TAIL_COLUMNS };

enum { COLUMN_LIMIT = 1024, PRIORITY_LIMIT = 10000, FAILED_LIMITS = 37, FAILED_AFTER_JOB = 100 };

static const struct outcome outcomes[] = {
	{ 1, STATE_FAILED, "failed before the job" },
	{ 8, STATE_FAILED, "failed in the prolog" },
	{ 10, STATE_FAILED, "failed to start the parallel environment" },
	{ 13, STATE_FAILED, "failed to stop the parallel environment" },
	{ 15, STATE_FAILED, "failed in the epilog" },
	{ 17, STATE_FAILED, "killed by a signal" },
	{ 18, STATE_NODE_FAIL, "the shepherd died" },
	{ 19, STATE_NODE_FAIL, "the shepherd wrote no exit status" },
	{ 21, STATE_NODE_FAIL, "the host did not know the job" },
	{ 24, STATE_REQUEUED, "migrating" },
	{ 25, STATE_REQUEUED, "rescheduling" },
	{ 26, STATE_FAILED, "could not open the output file" },
	{ 27, STATE_FAILED, "could not find the shell" },
	{ 28, STATE_FAILED, "could not change to the working directory" },
	{ 30, STATE_FAILED, "the application returned an error" },
	{ FAILED_LIMITS, STATE_FAILED, "h_rt, h_cpu or h_vmem was enforced" },
	{ FAILED_AFTER_JOB, STATE_FAILED, "ended by a signal" },
	{ 0 },
};

struct gridengine_row {
	struct slice cells[COLUMN_LIMIT];
	size_t count;
	size_t number, body, tail; /* the job number's, priority's and iow's cells; tail may be 0 */
};

enum shape { ROW_GOOD, ROW_DAMAGED, ROW_AMBIGUOUS };

static bool is_number(struct slice cell)
{
	slice_skip(&cell, S("-"));
	for (size_t i = 0; i < cell.len; i++)
		if (!is_digit(cell.ptr[i]) && cell.ptr[i] != '.')
			return false;
	return cell.len;
}

static bool is_whole(struct slice cell)
{
	return accounting_integer(cell) >= 0;
}

static bool is_body(const struct slice *cells)
{
	int64_t priority = accounting_integer(cells[PRIORITY]);

	if (priority < -PRIORITY_LIMIT || priority > PRIORITY_LIMIT)
		return false;
	for (int i = SUBMIT; i <= END; i++)
		if (!slice_eq(cells[i], S("0")) && accounting_epoch(cells[i]) == JOB_UNKNOWN)
			return false;
	for (int i = WALLCLOCK; i < PROJECT; i++)
		if (!is_number(cells[i]))
			return false;
	return is_whole(cells[FAILED]) && is_number(cells[EXIT_STATUS]) && is_whole(cells[SLOTS]) &&
	       !slice_has(cells[TASK], '.') && is_number(cells[CPU]);
}

static size_t find_tail(const struct gridengine_row *row)
{
	for (size_t i = row->body + CATEGORY + 1; i + TAIL_COLUMNS <= row->count; i++) {
		const struct slice *cells = row->cells + i;

		if (is_number(cells[IO_WAIT]) && slice_has(cells[IO_WAIT], '.') &&
		    !is_whole(cells[PE_TASK]) && is_number(cells[MAX_VMEM]))
			return i;
	}
	return 0;
}

static enum shape split(struct slice line, struct gridengine_row *row)
{
	int bodies = 0;
	int numbers = 0;

	row->count = row->body = 0;
	while (row->count < COLUMN_LIMIT && slice_next(&line, ':', &row->cells[row->count]))
		row->count++;
	for (size_t i = HEAD_COLUMNS; i + CATEGORY < row->count; i++)
		if (is_body(row->cells + i) && !bodies++)
			row->body = i;
	for (size_t i = NUMBER; i + 1 < row->body; i++)
		if (is_whole(row->cells[i]) && !numbers++)
			row->number = i;
	if (!numbers)
		return ROW_DAMAGED;
	row->tail = find_tail(row);
	if (bodies > 1 || numbers > 1)
		return ROW_AMBIGUOUS;
	return row->tail ? ROW_GOOD : ROW_DAMAGED;
}

static struct slice joined(const struct gridengine_row *row, size_t first, size_t end)
{
	return slice_between(row->cells[first].ptr, slice_end(row->cells[end - 1]));
}

/* The value of a resource in the category, which reads `-l h_rt=3600,h_vmem=2G -pe smp 4`. */
static struct slice requested(const struct gridengine_row *row, struct slice name)
{
	struct slice rest = joined(row, row->body + CATEGORY, row->tail);

	for (struct slice word; slice_next(&rest, ' ', &word);)
		for (struct slice item; slice_next(&word, ',', &item);)
			if (slice_skip(&item, name))
				return item;
	return S("");
}

static bool used_up_memory(const struct gridengine_row *row, int64_t slots)
{
	struct slice used = row->cells[row->tail + MAX_VMEM];
	struct slice whole;
	uint64_t per_slot;

	slice_cut(&used, '.', &whole);
	return slots > 0 && is_whole(whole) &&
	       parse_size(requested(row, S("h_vmem=")), &per_slot) &&
	       accounting_reached(accounting_integer(whole) / slots, (int64_t)per_slot);
}

static void judge(const struct gridengine_row *row, struct job_facts *facts)
{
	const struct slice *body = row->cells + row->body;
	const int64_t *n = facts->numbers;
	int64_t failed = accounting_integer(body[FAILED]);
	int64_t status = accounting_integer(body[EXIT_STATUS]);

	if (status >= 0 && (status || n[JOB_START] != JOB_UNKNOWN))
		accounting_set_exit(facts, status);
	facts->state = failed || status ? STATE_FAILED : STATE_COMPLETED;
	accounting_set_outcome(facts, outcomes, failed);
	if (facts->state != STATE_FAILED || (failed != FAILED_LIMITS && n[JOB_SIGNAL] <= 0))
		return;
	if (accounting_reached(accounting_duration(body[WALLCLOCK]), n[JOB_TIME_LIMIT]))
		facts->state = STATE_TIMEOUT;
	else if (used_up_memory(row, n[JOB_CPUS]))
		facts->state = STATE_OUT_OF_MEMORY;
}

static void describe(const struct gridengine_row *row, struct job_facts *facts)
{
	const struct slice *body = row->cells + row->body;
	int64_t *n = facts->numbers;
	int64_t kilobytes = accounting_micros(body[MAX_RSS]) / MICROS;

	facts->texts[JOB_PARTITION] = row->cells[QUEUE];
	facts->texts[JOB_USER] = row->cells[OWNER];
	facts->texts[JOB_NAME] = joined(row, NAME, row->number);
	facts->texts[JOB_ACCOUNT] = joined(row, row->number + 1, row->body);
	if (!slice_eq(row->cells[HOST], S("UNKNOWN")))
		facts->texts[JOB_NODES] = row->cells[HOST];
	n[JOB_SUBMIT] = accounting_epoch(body[SUBMIT]);
	n[JOB_START] = accounting_epoch(body[START]);
	n[JOB_END] = accounting_epoch(body[END]);
	n[JOB_CPUS] = accounting_integer(body[SLOTS]);
	n[JOB_CPU_TIME] = accounting_micros(body[CPU]);
	n[JOB_TIME_LIMIT] = accounting_duration(requested(row, S("h_rt=")));
	if (kilobytes > 0)
		n[JOB_MAX_RSS] = kilobytes * 1024;
	judge(row, facts);
}

static void claim_row(const struct gridengine_row *row, struct claim *claim,
		      struct job_facts *facts)
{
	int64_t task = accounting_integer(row->cells[row->body + TASK]);
	struct slice step = row->cells[row->tail + PE_TASK];

	claim->id.number = (uint64_t)accounting_integer(row->cells[row->number]);
	if (task > 0 && task <= UINT32_MAX)
		claim->id = (struct job_id){ claim->id.number, PART_TASK, (uint32_t)task };
	describe(row, facts);
	if (step.len && !slice_eq(step, S("NONE"))) {
		claim->kind = CLAIM_STEP;
		facts->texts[JOB_STEP] = step;
	}
}

static size_t gridengine_read(void *state, const struct window *window, struct sink *sink)
{
	const struct file_info *const *file = (const struct file_info *const *)state;
	struct gridengine_row row;

	for (size_t i = 0; i < window->count; i++) {
		struct slice line = slice_trim(line_content(window->lines[i]));
		struct job_facts facts = no_job_facts;
		struct claim claim = { .kind = CLAIM_RECORD, .rank = RANK_SACCT, .facts = &facts };

		if (line.len <= 1 || *line.ptr == '#')
			continue;

		enum shape shape = split(line, &row);

		if (shape == ROW_GOOD) {
			claim_row(&row, &claim, &facts);
			claim_emit_rows(sink, *file, window, i, i, &claim);
			continue;
		}
		sink_line(sink, i);
		sink_warn(sink, "the record is %s; it is stored only as text",
			  shape == ROW_DAMAGED ? "damaged" : "ambiguous, as its texts hold colons");
	}
	return window->count;
}

static bool fits(struct slice line)
{
	struct gridengine_row row;

	return split(line, &row) != ROW_DAMAGED;
}

static int gridengine_probe(struct slice head, UNUSED const struct file_info *file)
{
	return accounting_probe(head, fits);
}

const struct reader gridengine_reader = {
	.name = "gridengine",
	.summary = "Grid Engine's accounting file",
	.kind = READS_RECORDS,
	.probe = gridengine_probe,
	.open = accounting_open,
	.close = free,
	.read = gridengine_read,
};
