#include "jobs/why/phrases.h"

#include <stdio.h>

#include "base/alloc.h"

/* By Linux's numbers on x86, Arm and POWER, whatever machine reads the store. */
const char *signal_phrase(int64_t signal)
{
	static const char *const words[] = {
		[1] = "SIGHUP, hangup",
		[2] = "SIGINT, interrupt",
		[3] = "SIGQUIT",
		[4] = "SIGILL, illegal instruction",
		[5] = "SIGTRAP",
		[6] = "SIGABRT, abort",
		[7] = "SIGBUS, bus error",
		[8] = "SIGFPE, arithmetic error",
		[9] = "SIGKILL",
		[10] = "SIGUSR1",
		[11] = "SIGSEGV, segmentation fault",
		[12] = "SIGUSR2",
		[13] = "SIGPIPE, broken pipe",
		[14] = "SIGALRM",
		[15] = "SIGTERM",
		[24] = "SIGXCPU, too much CPU time",
		[25] = "SIGXFSZ, file too large",
		[31] = "SIGSYS, bad system call",
	};

	return signal > 0 && (size_t)signal < COUNT_OF(words) ? words[signal] : NULL;
}

const char *exit_code_phrase(int64_t code)
{
	if (code == 126)
		return "a command that it cannot execute";
	return code == 127 ? "a command that it cannot find" : NULL;
}

enum cause signal_cause(int64_t signal)
{
	static const enum cause causes[] = {
		[4] = CAUSE_CRASH,       [5] = CAUSE_CRASH,    [6] = CAUSE_CRASH,
		[7] = CAUSE_CRASH,       [8] = CAUSE_CRASH,    [11] = CAUSE_CRASH,
		[24] = CAUSE_TIME_LIMIT, [25] = CAUSE_STORAGE, [31] = CAUSE_CRASH,
	};

	return signal > 0 && (size_t)signal < COUNT_OF(causes) ? causes[signal] : CAUSE_UNKNOWN;
}

enum cause exit_code_cause(int64_t code)
{
	if (code == 126)
		return CAUSE_PERMISSION;
	return code == 127 ? CAUSE_MISSING_SOFTWARE : CAUSE_UNKNOWN;
}

static const struct known_reason {
	const char *name, *words;
	enum cause cause;
} reasons[] = {
	{ "Priority", "other jobs are ahead of it" },
	{ "Resources", "it waits for free resources" },
	{ "Dependency", "it waits for another job" },
	{ "BeginTime", "its start time has not come" },
	{ "JobHeldUser", "its user holds it" },
	{ "JobHeldAdmin", "an administrator holds it" },
	{ "JobArrayTaskLimit", "its array runs as many tasks as it may" },
	{ "BadConstraints", "no node satisfies its request", CAUSE_REJECTED },
	{ "TERM_OWNER", "its own user killed it", CAUSE_CANCELLED },
	{ "TERM_FORCE_OWNER", "its own user killed it", CAUSE_CANCELLED },
	{ "TERM_ADMIN", "an administrator killed it", CAUSE_CANCELLED },
	{ "TERM_FORCE_ADMIN", "an administrator killed it", CAUSE_CANCELLED },
	{ "TERM_CPULIMIT", "it reached its limit of CPU time", CAUSE_TIME_LIMIT },
	{ "TERM_PROCESSLIMIT", "it reached its limit of processes", CAUSE_BAD_CONFIG },
	{ "TERM_THREADLIMIT", "it reached its limit of threads", CAUSE_BAD_CONFIG },
	{ "TERM_WINDOW", "its queue's run window closed", CAUSE_TIME_LIMIT },
	{ "TERM_CWD_NOTEXIST", "its working directory does not exist", CAUSE_LAUNCH },
	{ "TERM_EXTERNAL_SIGNAL", "a signal from outside the scheduler killed it",
	  CAUSE_CANCELLED },
	{ "TERM_REQUEUE_OWNER", "its own user requeued it", CAUSE_CANCELLED },
	{ "TERM_REQUEUE_ADMIN", "an administrator requeued it", CAUSE_CANCELLED },
	{ "JOB_EXEC_KILL_CPUT", "it reached its limit of CPU time", CAUSE_TIME_LIMIT },
	{ "JOB_EXEC_OVERLIMIT_CPUT", "it reached its limit of CPU time", CAUSE_TIME_LIMIT },
	{ "JOB_EXEC_KILL_NCPUS_BURST", "it used more CPUs than it asked for", CAUSE_BAD_CONFIG },
	{ "JOB_EXEC_KILL_NCPUS_SUM", "it used more CPUs than it asked for", CAUSE_BAD_CONFIG },
	{ "JOB_EXEC_FAIL1", "it could not be started on its node", CAUSE_LAUNCH },
	{ "JOB_EXEC_FAIL2", "it could not be started on its node", CAUSE_LAUNCH },
	{ "JOB_EXEC_RETRY", "it could not be started, and is to be tried again", CAUSE_LAUNCH },
	{ "JOB_EXEC_CMDFAIL", "its command could not be run", CAUSE_LAUNCH },
	{ "JOB_EXEC_STDOUTFAIL", "its output file could not be opened", CAUSE_LAUNCH },
	{ "JOB_EXEC_FAILUID", "its user or group is not valid on its node", CAUSE_LAUNCH },
	{ "JOB_EXEC_RERUN", "it was rerun", CAUSE_CANCELLED },
	{ "JOB_EXEC_HOOK_RERUN", "a hook requeued it", CAUSE_CANCELLED },
	{ "JOB_EXEC_HOOK_DELETE", "a hook deleted it", CAUSE_CANCELLED },
	{ "JOB_EXEC_FAILHOOK_RERUN", "a hook rejected it", CAUSE_LAUNCH },
	{ "JOB_EXEC_FAILHOOK_DELETE", "a hook rejected it", CAUSE_LAUNCH },
	{ 0 },
};

/* The last row if it is not known. */
static const struct known_reason *reason_row(struct slice reason)
{
	const struct known_reason *row = reasons;

	while (row->name && !slice_eq(reason, slice_of(row->name)))
		row++;
	return row;
}

const char *reason_phrase(struct slice reason)
{
	return reason_row(reason)->words;
}

enum cause reason_cause(struct slice reason)
{
	return reason_row(reason)->cause;
}

struct label memory_label(int64_t bytes)
{
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
	double amount = (double)bytes / 1024;
	struct label label;
	size_t unit = 0;

	for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
		amount /= 1024;
	snprintf(label.text, sizeof(label.text), "%.*f %s",
		 amount < 100 && amount != (double)(int64_t)amount, amount, units[unit]);
	return label;
}
