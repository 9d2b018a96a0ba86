#include "parse/level.h"

#include "unit.h"

static const char *const words[][2] = {
	{ "SEVERE", "error" }, { "notice", "info" },    { "Crit", "fatal" }, { "FAILURE", "fatal" },
	{ "debug3", "debug" }, { "errors", "unknown" }, { "W", "warning" },  { "", "unknown" },
};

static const char *const messages[][2] = {
	{ "error: no such file", "error" },
	{ "sshd[12]: fatal: no keys", "fatal" },
	{ "[21.batch] debug2: error: quoted", "debug" },
	{ "a.c:3:1: warning: unused", "warning" },
	{ "check: [WARN] link down", "warning" },
	{ "[core:error] [pid 1] denied", "error" },
	{ "NetworkManager[1]: <err> lost", "error" },
	{ " 25746 ERROR nova.compute lost", "error" },
	{ " - train - INFO - step 3", "info" },
	{ "WARNING:root:slow", "warning" },
	{ "ts=1 level=error msg=x", "error" },
	{ "LustreError: 11-0: ping failed", "error" },
	{ "NVRM: Xid (PCI:0000:9b:00): 119", "error" },
	{ "python invoked oom-killer: gfp_mask=0", "error" },
	{ "Out of memory: Killed process 7 (a)", "error" },
	{ "Kernel panic - not syncing: x", "fatal" },
	{ "watchdog: BUG: soft lockup", "error" },
	{ "mce: [Hardware Error]: CPU 0", "error" },
	{ "Traceback (most recent call last):", "error" },
	{ "[rank0]: torch.OutOfMemoryError: CUDA", "error" },
	{ "a.py:3: UserWarning: old", "warning" },
	{ "n1:7:7 [0] NCCL WARN lost", "warning" },
	{ "no error found", "unknown" },
	{ "NO ERROR", "unknown" },
	{ "EDAC MC0: 1 CE memory read error", "unknown" },
	{ "EDAC MC1: HANDLING MCE MEMORY ERROR", "unknown" },
	{ "0 errors, 0 warnings", "unknown" },
	{ "relative error: 0.003", "unknown" },
	{ "Call Trace:", "unknown" },
	{ "moved to the ERROR state", "unknown" },
	{ "NCCL_DEBUG=INFO log_level=debug", "unknown" },
	{ "read /var/log/error.log into a[err]", "unknown" },
	{ "Error: 0", "unknown" },
};

START_TEST(a_field_names_its_level)
{
	ck_assert_str_eq(level_name(level_from_word(slice_of(words[_i][0]))), words[_i][1]);
}
END_TEST

START_TEST(only_a_marker_sets_a_level)
{
	const char *found = level_name(level_from_markers(slice_of(messages[_i][0])));

	ck_assert_msg(!strcmp(found, messages[_i][1]), "%s is %s", messages[_i][0], found);
}
END_TEST

void unit_add(TCase *tests)
{
	tcase_add_loop_test(tests, a_field_names_its_level, 0, sizeof(words) / sizeof(*words));
	tcase_add_loop_test(tests, only_a_marker_sets_a_level, 0,
			    sizeof(messages) / sizeof(*messages));
}
