/* LSF's lsb.acct: `"JOB_FINISH" "10.1" 1643910038 101 ...`, whose fields are known by position. */
#include "base/hostset.h"
#include "formats/jobs/accounting.h"
#include "parse/time/duration.h"

enum { STATUS_EXIT = 32, STATUS_DONE = 64, UNUSED_RUSAGE_FIELDS = 16, SIGNAL_MASK = 127 };

static const struct outcome outcomes[] = {
	{ 1, STATE_PREEMPTED, "TERM_PREEMPT" },
	{ 2, STATE_TIMEOUT, "TERM_WINDOW" },
	{ 3, STATE_PREEMPTED, "TERM_LOAD" },
	{ 4, STATE_FAILED, "TERM_OTHER" },
	{ 5, STATE_TIMEOUT, "TERM_RUNLIMIT" },
	{ 6, STATE_DEADLINE, "TERM_DEADLINE" },
	{ 7, STATE_FAILED, "TERM_PROCESSLIMIT" },
	{ 8, STATE_CANCELLED, "TERM_FORCE_OWNER" },
	{ 9, STATE_CANCELLED, "TERM_FORCE_ADMIN" },
	{ 10, STATE_REQUEUED, "TERM_REQUEUE_OWNER" },
	{ 11, STATE_REQUEUED, "TERM_REQUEUE_ADMIN" },
	{ 12, STATE_TIMEOUT, "TERM_CPULIMIT" },
	{ 13, STATE_CANCELLED, "TERM_CHKPNT" },
	{ 14, STATE_CANCELLED, "TERM_OWNER" },
	{ 15, STATE_CANCELLED, "TERM_ADMIN" },
	{ 16, STATE_OUT_OF_MEMORY, "TERM_MEMLIMIT" },
	{ 17, STATE_FAILED, "TERM_EXTERNAL_SIGNAL" },
	{ 18, STATE_FAILED, "TERM_RMS" },
	{ 19, STATE_NODE_FAIL, "TERM_ZOMBIE" },
	{ 20, STATE_OUT_OF_MEMORY, "TERM_SWAP" },
	{ 21, STATE_FAILED, "TERM_THREADLIMIT" },
	{ 22, STATE_FAILED, "TERM_SLURM" },
	{ 23, STATE_CANCELLED, "TERM_BUCKET_KILL" },
	{ 24, STATE_FAILED, "TERM_CTRL_PID" },
	{ 25, STATE_FAILED, "TERM_CWD_NOTEXIST" },
	{ 26, STATE_NODE_FAIL, "TERM_REMOVE_HUNG_JOB" },
	{ 27, STATE_CANCELLED, "TERM_ORPHAN_SYSTEM" },
	{ 28, STATE_FAILED, "TERM_PRE_EXEC_FAIL" },
	{ 29, STATE_FAILED, "TERM_DATA" },
	{ 30, STATE_REQUEUED, "TERM_MC_RECALL" },
	{ 31, STATE_PREEMPTED, "TERM_REQUEUE_RC" },
	{ 32, STATE_FAILED, "TERM_CSM_ALLOC" },
	{ 33, STATE_FAILED, "TERM_KUBE" },
	{ 34, STATE_PREEMPTED, "TERM_RC" },
	{ 0 },
};

/* Takes a record's fields in order, and keeps the first failure. */
struct lsf_cursor {
	struct slice in;
	struct arena arena;
	bool bad;
};

static bool next_is_quoted(struct lsf_cursor *c)
{
	c->in = slice_trim(c->in);
	return slice_starts(c->in, S("\""));
}

static struct slice take_bare(struct lsf_cursor *c)
{
	struct slice word;

	c->bad |= next_is_quoted(c) || !c->in.len;
	slice_cut(&c->in, ' ', &word);
	return word;
}

static int64_t take_integer(struct lsf_cursor *c)
{
	int64_t value = accounting_integer(take_bare(c));

	c->bad |= value == JOB_UNKNOWN;
	return value;
}

/* What stands between the quotes, in which a quote is still doubled. */
static struct slice take_quoted(struct lsf_cursor *c)
{
	struct slice part;

	c->bad |= !next_is_quoted(c);
	if (c->bad)
		return S("");

	const char *start = c->in.ptr + 1;

	while (slice_skip(&c->in, S("\"")))
		c->bad |= !slice_cut(&c->in, '"', &part);
	c->bad |= c->in.len && !is_space(*c->in.ptr);
	return c->bad ? S("") : slice_between(start, c->in.ptr - 1);
}

static struct slice take_text(struct lsf_cursor *c)
{
	struct slice raw = take_quoted(c);

	if (!slice_has(raw, '"'))
		return raw;

	char *text = arena_alloc(&c->arena, raw.len);
	size_t len = 0;

	for (size_t i = 0; i < raw.len; i += raw.ptr[i] == '"' ? 2 : 1)
		text[len++] = raw.ptr[i];
	return (struct slice){ text, len };
}

static void skip_texts(struct lsf_cursor *c, int64_t count)
{
	for (; count > 0 && !c->bad; count--)
		take_quoted(c);
}

static void skip_numbers(struct lsf_cursor *c, int count)
{
	for (; count > 0; count--)
		take_bare(c);
}

static void read_submission(struct lsf_cursor *c, struct job_id *id, struct job_facts *facts)
{
	int64_t *n = facts->numbers;

	skip_texts(c, 2); /* event type, version */
	n[JOB_END] = accounting_epoch(take_bare(c));
	c->bad |= !slice_to_u64(take_bare(c), &id->number) || id->number > INT64_MAX;
	n[JOB_UID] = take_integer(c);
	skip_numbers(c, 1); /* options */
	n[JOB_CPUS] = take_integer(c);
	n[JOB_SUBMIT] = accounting_epoch(take_bare(c));
	skip_numbers(c, 2); /* beginTime, termTime */
	n[JOB_START] = accounting_epoch(take_bare(c));
	facts->texts[JOB_USER] = take_text(c);
	facts->texts[JOB_PARTITION] = take_text(c);
	skip_texts(c, 1); /* resReq */
	facts->texts[JOB_DEPENDENCY] = take_text(c);
	skip_texts(c, 2); /* preExecCmd, fromHost */
	facts->texts[JOB_WORK_DIR] = take_text(c);
	skip_texts(c, 1); /* inFile */
	facts->texts[JOB_STDOUT] = take_text(c);
	facts->texts[JOB_STDERR] = take_text(c);
	skip_texts(c, 1);               /* jobFile */
	skip_texts(c, take_integer(c)); /* askedHosts */
}

/* A host stands there once for each slot, or as 16*host. */
static void read_hosts(struct lsf_cursor *c, struct job_facts *facts, struct buf *nodes)
{
	AUTO(hostset_release) struct hostset hosts = { 0 };
	int64_t slots = 0;

	for (int64_t left = take_integer(c); left > 0 && !c->bad; left--) {
		struct slice host = take_quoted(c);
		struct slice rest = host;
		uint64_t count;
		bool counted = slice_take_u64(&rest, &count) && slice_skip(&rest, S("*"));

		hostset_add_list(&hosts, counted ? rest : host);
		slots += counted ? (uint32_t)count : 1;
	}
	if (!slots)
		return;
	hostset_print(nodes, &hosts);
	facts->texts[JOB_NODES] = buf_slice(nodes);
	facts->numbers[JOB_NODE_COUNT] = (int64_t)hosts.sorted.len;
	facts->numbers[JOB_CPUS] = slots;
}

/* -1 stands for a figure that is not available. */
static void read_rusage(struct lsf_cursor *c, struct job_facts *facts)
{
	int64_t user = accounting_micros(take_bare(c));
	int64_t system = accounting_micros(take_bare(c));
	int64_t kilobytes = accounting_micros(take_bare(c)) / MICROS;

	if (user >= 0 && system >= 0)
		facts->numbers[JOB_CPU_TIME] = user + system;
	if (kilobytes > 0)
		facts->numbers[JOB_MAX_RSS] = kilobytes * 1024;
	skip_numbers(c, UNUSED_RUSAGE_FIELDS);
}

static void read_wait_status(struct lsf_cursor *c, struct job_facts *facts)
{
	int64_t status = take_integer(c);

	if (status < 0)
		return;
	accounting_set_exit(facts, status >> 8 & UINT8_MAX);
	if (status & SIGNAL_MASK)
		facts->numbers[JOB_SIGNAL] = status & SIGNAL_MASK;
}

/* Sums a resource of `rusage[mem=8000.00:ngpus_physical=2.00/host]` over the job's hosts. */
static int64_t reserved(struct slice request, struct slice name, int64_t unit,
			const struct job_facts *facts)
{
	const char *at = slice_find(request, S("rusage["));
	struct slice rest = at ? slice_between(at + strlen("rusage"), slice_end(request)) : S("");
	struct slice list;

	slice_cut(&rest, ']', &list);
	while (list.len &&
	       !(slice_has(S("[:, "), *slice_take(&list, 1).ptr) && slice_skip(&list, name)))
		continue;

	struct slice whole = slice_take_digits(&list);
	int64_t amount = accounting_integer(whole);
	double fraction = (double)take_millionths(&list) / MICROS;
	const char *letter = list.len ? strchr("kmgt", to_lower(*list.ptr)) : NULL;

	if (letter && *letter)
		unit = (int64_t)1 << 10 * (5 - strlen(letter));
	while (list.len && is_letter(*list.ptr))
		list = slice_from(list, 1);

	int64_t count = slice_starts(list, S("/job"))    ? 1
			: slice_starts(list, S("/task")) ? facts->numbers[JOB_CPUS]
							 : facts->numbers[JOB_NODE_COUNT];
	double total = ((double)amount + fraction) * (double)unit * (double)MAX(count, 1);

	return amount >= 0 && total < (double)(INT64_MAX / 2) ? (int64_t)total : JOB_UNKNOWN;
}

/*
 * After exitInfo come lists whose lengths vary with the version. Behind them are runLimit, two more
 * numbers and effectiveResReq, the first text after three numbers that selects hosts.
 */
static void read_request(struct slice rest, struct job_facts *facts)
{
	enum { MEBIBYTE = 1 << 20, MOST_OVERUSE = 64 };
	struct lsf_cursor c = { rest };
	struct slice numbers[3] = { 0 };
	int64_t *n = facts->numbers;

	for (size_t count = 0; !c.bad;) {
		if (!next_is_quoted(&c)) {
			numbers[count++ % COUNT_OF(numbers)] = take_bare(&c);
			continue;
		}

		struct slice text = take_quoted(&c);

		if (count < COUNT_OF(numbers) || !slice_find(text, S("select["))) {
			count = 0;
			continue;
		}

		int64_t limit = accounting_integer(numbers[count % COUNT_OF(numbers)]);

		n[JOB_TIME_LIMIT] = limit > 0 ? limit : JOB_UNKNOWN;
		if (slice_has(text, '{')) /* each group of hosts has its own request */
			return;
		n[JOB_GPUS] = MAX(reserved(text, S("ngpus_physical="), 1, facts), 0);
		n[JOB_REQ_MEMORY] = reserved(text, S("mem="), MEBIBYTE, facts);
		/* The site counts memory in a larger unit, which the file does not give. */
		if (n[JOB_REQ_MEMORY] <= MAX(n[JOB_MAX_RSS], 0) / MOST_OVERUSE)
			n[JOB_REQ_MEMORY] = JOB_UNKNOWN;
		return;
	}
}

/* Early versions and OpenLava have no timeEvent, and end before exitInfo. */
static void read_ending(struct lsf_cursor *c, struct job_id *id, struct job_facts *facts)
{
	skip_numbers(c, 1); /* maxNumProcessors */
	skip_texts(c, 1);   /* loginShell */

	bool has_time_event = next_is_quoted(c);

	skip_texts(c, has_time_event);

	int64_t task = take_integer(c);
	int64_t kilobytes = take_integer(c);

	if (task > 0 && task <= UINT32_MAX)
		*id = (struct job_id){ id->number, PART_TASK, (uint32_t)task };
	if (kilobytes > 0)
		facts->numbers[JOB_MAX_RSS] = facts->numbers[JOB_TOTAL_RSS] = kilobytes * 1024;
	skip_numbers(c, 1); /* maxRSwap */
	skip_texts(c, 2);   /* inFileSpool, commandSpool */
	if (!has_time_event || !next_is_quoted(c))
		return;
	skip_texts(c, 1);                     /* rsvId */
	facts->texts[JOB_QOS] = take_text(c); /* the service class */
	skip_numbers(c, 1);                   /* exceptMask */
	skip_texts(c, 1);                     /* additionalInfo */

	int64_t info = take_integer(c);

	if (facts->state != STATE_COMPLETED)
		accounting_set_outcome(facts, outcomes, info);
	if (!c->bad)
		read_request(c->in, facts);
}

static void read_job(struct lsf_cursor *c, struct job_id *id, struct job_facts *facts,
		     struct buf *nodes)
{
	read_submission(c, id, facts);
	read_hosts(c, facts, nodes);

	int64_t status = take_integer(c);

	if (status > 0 && status & (STATUS_DONE | STATUS_EXIT))
		facts->state = status & STATUS_DONE ? STATE_COMPLETED : STATE_FAILED;
	else
		facts->state = STATE_REQUEUED;
	skip_numbers(c, 1); /* hostFactor */
	facts->texts[JOB_NAME] = take_text(c);

	struct slice command = take_text(c);

	if (!facts->texts[JOB_NAME].len)
		facts->texts[JOB_NAME] = command;
	read_rusage(c, facts);
	skip_texts(c, 1); /* mailUser */
	facts->texts[JOB_ACCOUNT] = take_text(c);
	read_wait_status(c, facts);
	read_ending(c, id, facts);
}

/*
 * Whether the line starts like `"JOB_FINISH" "10.1" 1643910038`. A line inside a string cannot,
 * because quotes are doubled there.
 */
static bool starts_event(struct slice line)
{
	struct lsf_cursor c = { line };
	struct slice type = take_quoted(&c);
	struct slice version = take_quoted(&c);

	return slice_has(type, '_') && *type.ptr >= 'A' && *type.ptr <= 'Z' && version.len &&
	       is_digit(*version.ptr) && slice_has(version, '.') && take_integer(&c) > 0 && !c.bad;
}

static void read_record(const struct file_info *file, const struct window *window, size_t first,
			size_t last, struct sink *sink)
{
	struct lsf_cursor c = { accounting_lines(window, first, last) };
	struct job_facts facts = no_job_facts;
	struct claim claim = { .kind = CLAIM_RECORD, .rank = RANK_SACCT, .facts = &facts };
	AUTO_BUF nodes = { 0 };

	sink_line(sink, first);
	if (!slice_starts(c.in, S("\"JOB_FINISH\" "))) {
		skip_texts(&c, 2);
		window->infos[first].stamp = (struct stamp){ take_integer(&c), 0, STAMP_UTC };
		return;
	}
	read_job(&c, &claim.id, &facts, &nodes);
	if (c.bad)
		sink_warn(sink, "the JOB_FINISH record is damaged; it is stored only as text");
	else
		claim_emit_rows(sink, file, window, first, last, &claim);
	arena_release(&c.arena);
}

static bool has_odd_quotes(struct slice line)
{
	bool odd = false;

	for (size_t i = 0; i < line.len; i++)
		odd ^= line.ptr[i] == '"';
	return odd;
}

static size_t lsf_read(void *state, const struct window *window, struct sink *sink)
{
	const struct file_info *const *file = (const struct file_info *const *)state;

	for (size_t first = 0, next = 1; first < window->count; first = next++) {
		struct slice line = line_content(window->lines[first]);

		if (!starts_event(line)) {
			sink_line(sink, first);
			if (slice_trim(line).len && *line.ptr != '#')
				sink_warn(sink, "not an LSF record; it is stored only as text");
			continue;
		}

		bool in_string = has_odd_quotes(line);

		while (in_string && next < window->count && !starts_event(window->lines[next]))
			in_string ^= has_odd_quotes(window->lines[next++]);
		if (in_string && next == window->count && !window->last)
			return first;
		read_record(*file, window, first, next - 1, sink);
	}
	return window->count;
}

/* lsb.events has the same form, but no JOB_FINISH. */
static int lsf_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	int confidence = accounting_probe(head->text, starts_event);

	return confidence && slice_find(head->text, S("\"JOB_FINISH\" \"")) ? confidence : 0;
}

const struct reader lsf_reader = {
	.name = "lsf",
	.summary = "LSF's lsb.acct",
	.kind = READS_RECORDS,
	.probe = lsf_probe,
	.open = accounting_open,
	.close = free,
	.read = lsf_read,
};
