#include "formats/jobs/pbs_fields.h"

#include <signal.h>

#include "base/hostset.h"
#include "base/units.h"
#include "formats/jobs/accounting.h"

enum { PBS_SIGNALS = 256, WORD_BYTES = 8 };

static const char *const names[PBS_FIELDS] = {
	[PBS_USER] = "user",
	[PBS_ACCOUNT] = "account",
	[PBS_NAME] = "jobname",
	[PBS_QUEUE] = "queue",
	[PBS_CREATED] = "ctime",
	[PBS_QUEUED] = "qtime",
	[PBS_ELIGIBLE] = "etime",
	[PBS_START] = "start",
	[PBS_OWNER] = "owner",
	[PBS_HOSTS] = "exec_host",
	[PBS_GPU_LIST] = "exec_gpus",
	[PBS_REQUESTOR] = "requestor",
	[PBS_MEMORY] = "Resource_List.mem",
	[PBS_CPUS] = "Resource_List.ncpus",
	[PBS_GPUS] = "Resource_List.ngpus",
	[PBS_TIME_LIMIT] = "Resource_List.walltime",
	[PBS_SLOTS] = "total_execution_slots",
	[PBS_END] = "end",
	[PBS_EXIT] = "Exit_status",
	[PBS_USED_CPU] = "resources_used.cput",
	[PBS_USED_MEMORY] = "resources_used.mem",
	[PBS_USED_TIME] = "resources_used.walltime",
};

static const struct outcome torque_outcomes[] = {
	{ -8, STATE_FAILED, "JOB_EXEC_CMDFAIL" },
	{ -9, STATE_FAILED, "JOB_EXEC_STDOUTFAIL" },
	{ -10, STATE_OUT_OF_MEMORY, "JOB_EXEC_OVERLIMIT_MEM" },
	{ -11, STATE_TIMEOUT, "JOB_EXEC_OVERLIMIT_WT" },
	{ -12, STATE_TIMEOUT, "JOB_EXEC_OVERLIMIT_CPUT" },
	{ -13, STATE_REQUEUED, "JOB_EXEC_RETRY_CGROUP" },
	{ 0 },
};

/* PBS's negative exit statuses. Down to -7, they mean the same in Torque. */
static const struct outcome outcomes[] = {
	{ -1, STATE_FAILED, "JOB_EXEC_FAIL1" },
	{ -2, STATE_FAILED, "JOB_EXEC_FAIL2" },
	{ -3, STATE_REQUEUED, "JOB_EXEC_RETRY" },
	{ -4, STATE_NODE_FAIL, "JOB_EXEC_INITABT" },
	{ -5, STATE_NODE_FAIL, "JOB_EXEC_INITRST" },
	{ -6, STATE_NODE_FAIL, "JOB_EXEC_INITRMG" },
	{ -7, STATE_FAILED, "JOB_EXEC_BADRESRT" },
	{ -10, STATE_FAILED, "JOB_EXEC_FAILUID" },
	{ -11, STATE_REQUEUED, "JOB_EXEC_RERUN" },
	{ -12, STATE_REQUEUED, "JOB_EXEC_CHKP" },
	{ -13, STATE_FAILED, "JOB_EXEC_FAIL_PASSWORD" },
	{ -14, STATE_NODE_FAIL, "JOB_EXEC_RERUN_SIS_FAIL" },
	{ -15, STATE_REQUEUED, "JOB_EXEC_QUERST" },
	{ -16, STATE_REQUEUED, "JOB_EXEC_FAILHOOK_RERUN" },
	{ -17, STATE_FAILED, "JOB_EXEC_FAILHOOK_DELETE" },
	{ -18, STATE_REQUEUED, "JOB_EXEC_HOOK_RERUN" },
	{ -19, STATE_CANCELLED, "JOB_EXEC_HOOK_DELETE" },
	{ -20, STATE_NODE_FAIL, "JOB_EXEC_RERUN_MS_FAIL" },
	{ -21, STATE_FAILED, "JOB_EXEC_FAIL_SECURITY" },
	{ -22, STATE_FAILED, "JOB_EXEC_HOOKERROR" },
	{ -23, STATE_FAILED, "JOB_EXEC_FAIL_KRB5" },
	{ -24, STATE_FAILED, "JOB_EXEC_KILL_NCPUS_BURST" },
	{ -25, STATE_FAILED, "JOB_EXEC_KILL_NCPUS_SUM" },
	{ -26, STATE_OUT_OF_MEMORY, "JOB_EXEC_KILL_VMEM" },
	{ -27, STATE_OUT_OF_MEMORY, "JOB_EXEC_KILL_MEM" },
	{ -28, STATE_TIMEOUT, "JOB_EXEC_KILL_CPUT" },
	{ -29, STATE_TIMEOUT, "JOB_EXEC_KILL_WALLTIME" },
	{ -30, STATE_FAILED, "JOB_EXEC_JOINJOB" },
	{ 0 },
};

/* A quote ends a value only before a space or at the end of the line. */
static struct slice take_value(struct slice *in)
{
	struct slice value;

	if (slice_starts(*in, S("\"")) || slice_starts(*in, S("'"))) {
		for (size_t i = 1; i < in->len; i++) {
			if (in->ptr[i] == *in->ptr && (i + 1 == in->len || in->ptr[i + 1] == ' ')) {
				value = (struct slice){ in->ptr + 1, i - 1 };
				*in = slice_from(*in, i + 2);
				return value;
			}
		}
	}
	slice_cut(in, ' ', &value);
	return value;
}

/* A name is not always quoted, and may hold anything. The queue and ctime follow it. */
static struct slice take_name(struct slice *in)
{
	struct slice rest = *in;
	const char *end = NULL;

	for (const char *at; (at = slice_find(rest, S(" queue=")));) {
		struct slice queue;

		rest = slice_between(at + 1, slice_end(rest));

		struct slice after = rest;

		if (slice_cut(&after, ' ', &queue) && slice_starts(after, S("ctime=")))
			end = at;
	}
	if (!end)
		return take_value(in);

	struct slice name = slice_between(in->ptr, end);

	*in = slice_from(*in, name.len + 1);
	if (name.len > 1 && (*name.ptr == '"' || *name.ptr == '\'') && end[-1] == *name.ptr)
		return slice_between(name.ptr + 1, end - 1);
	return name;
}

/*
 * A user's resources lie in the middle of a record, and can imitate a field. So of a field that the
 * server writes after them, the last value counts.
 */
static void keep(struct pbs_fields *fields, struct slice name, struct slice value)
{
	for (int i = 0; i < PBS_FIELDS; i++) {
		if (!slice_eq(name, slice_of(names[i])))
			continue;
		if (fields->at[i].len && !slice_eq(fields->at[i], value))
			fields->repeated = names[i];
		if (!fields->at[i].len || i >= PBS_SLOTS)
			fields->at[i] = value;
		return;
	}
}

void pbs_fields_read(struct slice message, struct pbs_fields *fields)
{
	*fields = (struct pbs_fields){ 0 };
	while (message.len) {
		size_t n = 0;

		while (n < message.len && message.ptr[n] != '=' && message.ptr[n] != ' ')
			n++;

		struct slice name = slice_head(message, n);
		bool has_value = n < message.len && message.ptr[n] == '=';
		bool is_name = slice_eq(name, S("jobname")) && !fields->at[PBS_NAME].len;

		message = slice_from(message, n + 1);
		if (has_value)
			keep(fields, name, is_name ? take_name(&message) : take_value(&message));
	}
}

/* 30b, 15240kb, 2gw */
static int64_t size_of(struct slice text)
{
	uint64_t unit = slice_chop(&text, S("w")) ? WORD_BYTES : 1;
	uint64_t bytes;

	if (!slice_chop(&text, S("b")))
		slice_chop(&text, S("B"));
	if (!parse_size(text, &bytes) || bytes > INT64_MAX / unit)
		return JOB_UNKNOWN;
	return (int64_t)(bytes * unit);
}

/* What follows a host's slash: Torque's 3 or 0-3,8, or PBS Pro's 0*16. */
static int64_t count_slots(struct slice slots)
{
	struct slice list;
	uint64_t cpus = 0;

	if (slice_cut(&slots, '*', &list))
		return slice_to_u64(slots, &cpus) ? (uint32_t)cpus : 1;
	for (struct task_span span; task_span_take(&list, &span);)
		cpus += span.last - span.first + 1;
	return MAX((uint32_t)cpus, 1);
}

/* c1-gpu/0+c1-gpu/1 */
static int64_t count_gpus(struct slice list)
{
	int64_t gpus = 0;

	for (struct slice chunk, host; slice_next(&list, '+', &chunk);) {
		slice_cut(&chunk, '/', &host);
		gpus += count_slots(chunk);
	}
	return gpus;
}

static void read_hosts(struct slice list, struct job_facts *facts, struct buf *nodes)
{
	AUTO(hostset_release) struct hostset hosts = { 0 };
	int64_t cpus = 0;

	for (struct slice chunk, host; slice_next(&list, '+', &chunk);) {
		slice_cut(&chunk, '/', &host);
		hostset_add_list(&hosts, host);
		cpus += count_slots(chunk);
	}
	hostset_print(nodes, &hosts);
	facts->texts[JOB_NODES] = buf_slice(nodes);
	facts->numbers[JOB_NODE_COUNT] = (int64_t)hosts.sorted.len;
	facts->numbers[JOB_CPUS] = cpus;
}

void pbs_fields_describe(const struct pbs_fields *fields, struct job_facts *facts,
			 struct buf *nodes)
{
	const struct slice *at = fields->at;
	int64_t *n = facts->numbers;
	int64_t cpu = accounting_duration(at[PBS_USED_CPU]);

	facts->texts[JOB_USER] = at[PBS_USER];
	facts->texts[JOB_ACCOUNT] = at[PBS_ACCOUNT];
	facts->texts[JOB_NAME] = at[PBS_NAME];
	facts->texts[JOB_PARTITION] = at[PBS_QUEUE];
	n[JOB_SUBMIT] = accounting_epoch(at[PBS_CREATED]);
	n[JOB_START] = accounting_epoch(at[PBS_START]);
	n[JOB_END] = accounting_epoch(at[PBS_END]);
	n[JOB_CPU_TIME] = cpu == JOB_UNKNOWN ? cpu : cpu * MICROS;
	n[JOB_MAX_RSS] = size_of(at[PBS_USED_MEMORY]);
	n[JOB_TOTAL_RSS] = n[JOB_MAX_RSS];
	n[JOB_MEMORY] = n[JOB_REQ_MEMORY] = size_of(at[PBS_MEMORY]);
	n[JOB_ELIGIBLE] = accounting_epoch(at[PBS_ELIGIBLE]);
	n[JOB_GPUS] = at[PBS_GPU_LIST].len ? count_gpus(at[PBS_GPU_LIST])
					   : accounting_integer(at[PBS_GPUS]);
	n[JOB_TIME_LIMIT] = accounting_duration(at[PBS_TIME_LIMIT]);
	n[JOB_CPUS] = accounting_integer(at[PBS_CPUS]);
	if (at[PBS_HOSTS].len)
		read_hosts(at[PBS_HOSTS], facts, nodes);
	/* Torque's ncpus is often a default that says nothing of the job. */
	if (at[PBS_CPUS].len && !at[PBS_OWNER].len)
		n[JOB_CPUS] = accounting_integer(at[PBS_CPUS]);
}

/* Older servers give a job that they kill at a limit no code of its own. */
static enum job_state state_after_signal(const struct pbs_fields *fields,
					 const struct job_facts *facts)
{
	const int64_t *n = facts->numbers;

	if (n[JOB_SIGNAL] != SIGTERM && n[JOB_SIGNAL] != SIGKILL)
		return STATE_FAILED;
	if (accounting_reached(accounting_duration(fields->at[PBS_USED_TIME]), n[JOB_TIME_LIMIT]))
		return STATE_TIMEOUT;
	if (accounting_reached(n[JOB_MAX_RSS], n[JOB_MEMORY]))
		return STATE_OUT_OF_MEMORY;
	return n[JOB_SIGNAL] == SIGTERM && !n[JOB_EXIT_CODE] ? STATE_CANCELLED : STATE_FAILED;
}

void pbs_fields_judge(const struct pbs_fields *fields, bool deleted, struct job_facts *facts)
{
	int64_t status = accounting_integer(fields->at[PBS_EXIT]);

	if (status == JOB_UNKNOWN)
		return;
	if (status < 0) {
		facts->numbers[JOB_EXIT_CODE] = status;
		facts->state = STATE_FAILED;
		if (!fields->at[PBS_OWNER].len ||
		    !accounting_set_outcome(facts, torque_outcomes, status))
			accounting_set_outcome(facts, outcomes, status);
		return;
	}
	accounting_set_exit(facts, status > PBS_SIGNALS ? 0 : status);
	if (status > PBS_SIGNALS)
		facts->numbers[JOB_SIGNAL] = status % (PBS_SIGNALS / 2);
	if (!status)
		facts->state = STATE_COMPLETED;
	else
		facts->state = deleted ? STATE_CANCELLED : state_after_signal(fields, facts);
}
