/*
 * Grid Engine's accounting(5): `queue:host:group:owner:name:number:account:priority:...`. Colons in
 * the name, account and category are not escaped, so the columns are found by their shapes.
 * Version 9 writes a line of JSON with the same fields in its place.
 */
#include "base/units.h"
#include "formats/jobs/accounting.h"
#include "text/json_scan.h"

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

/* What a record of either form says. */
struct gridengine_record {
	struct slice queue, host, owner, name, number, account, submit, start, end, failed, status;
	struct slice wallclock, max_rss, slots, task, cpu, category, pe_task, max_vmem;
	struct slice type;  /* only in the file `reporting` */
	struct arena texts; /* those that had escapes */
};

static enum shape read_columns(struct slice line, struct gridengine_record *r)
{
	struct gridengine_row row;
	enum shape shape = split(line, &row);
	const struct slice *body = row.cells + row.body;

	if (shape != ROW_GOOD)
		return shape;
	*r = (struct gridengine_record){ .queue = row.cells[QUEUE],
					 .host = row.cells[HOST],
					 .owner = row.cells[OWNER],
					 .name = joined(&row, NAME, row.number),
					 .number = row.cells[row.number],
					 .account = joined(&row, row.number + 1, row.body),
					 .submit = body[SUBMIT],
					 .start = body[START],
					 .end = body[END],
					 .failed = body[FAILED],
					 .status = body[EXIT_STATUS],
					 .wallclock = body[WALLCLOCK],
					 .max_rss = body[MAX_RSS],
					 .slots = body[SLOTS],
					 .task = body[TASK],
					 .cpu = body[CPU],
					 .category = joined(&row, row.body + CATEGORY, row.tail),
					 .pe_task = row.cells[row.tail + PE_TASK],
					 .max_vmem = row.cells[row.tail + MAX_VMEM] };
	return ROW_GOOD;
}

static void keep_member(void *context, struct slice path, struct json_value value)
{
	struct gridengine_record *r = context;
	const struct {
		const char *path;
		struct slice *field;
	} members[] = {
		{ "qname", &r->queue },
		{ "hostname", &r->host },
		{ "owner", &r->owner },
		{ "job_name", &r->name },
		{ "job_number", &r->number },
		{ "account", &r->account },
		{ "submission_time", &r->submit },
		{ "start_time", &r->start },
		{ "end_time", &r->end },
		{ "failed", &r->failed },
		{ "exit_status", &r->status },
		{ "slots", &r->slots },
		{ "task_number", &r->task },
		{ "category", &r->category },
		{ "pe_taskid", &r->pe_task },
		{ "type", &r->type },
		{ "usage.rusage.ru_wallclock", &r->wallclock },
		{ "usage.rusage.ru_maxrss", &r->max_rss },
		{ "usage.usage.cpu", &r->cpu },
		{ "usage.usage.maxvmem", &r->max_vmem },
		{ "usage.eusage.cpu", &r->cpu },
		{ "usage.eusage.maxvmem", &r->max_vmem },
	};
	AUTO_BUF scratch = { 0 };

	for (size_t i = 0; i < COUNT_OF(members) && value.kind != JSON_KIND_NULL; i++)
		if (slice_eq(path, slice_of(members[i].path)))
			*members[i].field =
				slice_has(value.text, '\\')
					? arena_copy(&r->texts, json_unescape(value.text, &scratch))
					: value.text;
}

static enum shape read_record(struct slice line, struct gridengine_record *r)
{
	AUTO_BUF path = { 0 };

	if (!slice_starts(line, S("{")))
		return read_columns(line, r);
	return json_each_leaf(line, &path, keep_member, r) && is_whole(r->number) &&
			       is_number(r->submit) && is_whole(r->failed) && is_number(r->status)
		       ? ROW_GOOD
		       : ROW_DAMAGED;
}

/* The value of a resource in the category, which reads `-l h_rt=3600,h_vmem=2G -pe smp 4`. */
static struct slice requested(const struct gridengine_record *r, struct slice name)
{
	struct slice rest = r->category;

	for (struct slice word; slice_next(&rest, ' ', &word);)
		for (struct slice item; slice_next(&word, ',', &item);)
			if (slice_skip(&item, name))
				return item;
	return S("");
}

/* Memory is asked for by the slot. */
static int64_t requested_bytes(const struct gridengine_record *r, struct slice name)
{
	int64_t slots = accounting_integer(r->slots);
	uint64_t each;
	int64_t bytes;

	return slots > 0 && parse_size(requested(r, name), &each) && each &&
			       !__builtin_mul_overflow(each, slots, &bytes)
		       ? bytes
		       : JOB_UNKNOWN;
}

static void judge(const struct gridengine_record *r, struct job_facts *facts)
{
	const int64_t *n = facts->numbers;
	int64_t failed = accounting_integer(r->failed);
	int64_t status = accounting_integer(r->status);
	struct slice used = r->max_vmem;

	if (status >= 0 && (status || n[JOB_START] != JOB_UNKNOWN))
		accounting_set_exit(facts, status);
	facts->state = failed || status ? STATE_FAILED : STATE_COMPLETED;
	accounting_set_outcome(facts, outcomes, failed);
	if (facts->state != STATE_FAILED || (failed != FAILED_LIMITS && n[JOB_SIGNAL] <= 0))
		return;
	if (accounting_reached(accounting_duration(r->wallclock), n[JOB_TIME_LIMIT]))
		facts->state = STATE_TIMEOUT;
	else if (accounting_reached(accounting_integer(slice_take_digits(&used)),
				    requested_bytes(r, S("h_vmem="))))
		facts->state = STATE_OUT_OF_MEMORY;
}

static void describe(const struct gridengine_record *r, struct job_facts *facts)
{
	static const char *const memory_names[] = { "m_mem_free=", "h_rss=", "h_vmem=",
						    "mem_free=" };
	int64_t *n = facts->numbers;
	int64_t kilobytes = accounting_micros(r->max_rss) / MICROS;

	facts->texts[JOB_PARTITION] = r->queue;
	facts->texts[JOB_USER] = r->owner;
	facts->texts[JOB_NAME] = r->name;
	facts->texts[JOB_ACCOUNT] = r->account;
	if (!slice_eq(r->host, S("UNKNOWN")))
		facts->texts[JOB_NODES] = r->host;
	n[JOB_SUBMIT] = accounting_epoch(r->submit);
	n[JOB_START] = accounting_epoch(r->start);
	n[JOB_END] = accounting_epoch(r->end);
	n[JOB_CPUS] = accounting_integer(r->slots);
	n[JOB_CPU_TIME] = accounting_micros(r->cpu);
	n[JOB_TIME_LIMIT] = accounting_duration(requested(r, S("h_rt=")));
	n[JOB_GPUS] = accounting_integer(requested(r, S("gpu=")));
	for (size_t i = 0; i < COUNT_OF(memory_names) && n[JOB_REQ_MEMORY] == JOB_UNKNOWN; i++)
		n[JOB_REQ_MEMORY] = requested_bytes(r, slice_of(memory_names[i]));
	if (kilobytes > 0)
		n[JOB_MAX_RSS] = kilobytes * 1024;
	judge(r, facts);
}

static void claim_record(const struct gridengine_record *r, struct claim *claim,
			 struct job_facts *facts)
{
	int64_t task = accounting_integer(r->task);

	claim->id.number = (uint64_t)accounting_integer(r->number);
	if (task > 0 && task <= UINT32_MAX)
		claim->id = (struct job_id){ claim->id.number, PART_TASK, (uint32_t)task };
	describe(r, facts);
	if (r->pe_task.len && !slice_eq(r->pe_task, S("NONE"))) {
		claim->kind = CLAIM_STEP;
		facts->texts[JOB_STEP] = r->pe_task;
	}
}

static size_t gridengine_read(void *state, const struct window *window, struct sink *sink)
{
	const struct file_info *const *file = (const struct file_info *const *)state;

	for (size_t i = 0; i < window->count; i++) {
		struct slice line = slice_trim(line_content(window->lines[i]));
		struct job_facts facts = no_job_facts;
		struct claim claim = { .kind = CLAIM_RECORD, .rank = RANK_SACCT, .facts = &facts };
		struct gridengine_record record = { 0 };

		if (line.len <= 1 || *line.ptr == '#')
			continue;

		enum shape shape = read_record(line, &record);

		sink_line(sink, i);
		if (shape == ROW_GOOD) {
			claim_record(&record, &claim, &facts);
			claim_emit_rows(sink, *file, window, i, i, &claim);
		} else if (!record.type.len || slice_eq(record.type, S("acct"))) {
			sink_warn(sink, "the record is %s; it is stored only as text",
				  shape == ROW_DAMAGED ? "damaged"
						       : "ambiguous, as its texts hold colons");
		}
		arena_release(&record.texts);
	}
	return window->count;
}

static bool fits(struct slice line)
{
	struct gridengine_record record = { 0 };

	line = slice_trim(line);
	if (slice_starts(line, S("{")) && !slice_find(line, S("\"job_number\"")))
		return false;

	enum shape shape = read_record(line, &record);

	arena_release(&record.texts);
	return shape != ROW_DAMAGED;
}

static int gridengine_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	return accounting_probe(head->text, fits);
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
