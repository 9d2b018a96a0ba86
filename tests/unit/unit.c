#include "unit.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/spool.h"

static char root[PATH_MAX / 2];

uint64_t unit_random(uint64_t bound)
{
	static unsigned short state[3] = { 1, 2, 3 };
	uint64_t high = (uint32_t)jrand48(state);

	return (high << 32 | (uint32_t)jrand48(state)) % bound;
}

const char *unit_directory(void)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/XXXXXX", root);
	ck_assert_ptr_nonnull(mkdtemp(path));
	return path;
}

void unit_assert_text(struct slice actual, struct slice expected, const char *file, int line)
{
	ck_assert_msg(slice_eq(actual, expected), "%s:%d: got \"%.*s\", expected \"%.*s\"", file,
		      line, FMT(slice_head(actual, 500)), FMT(slice_head(expected, 500)));
}

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *walk)
{
	(void)st, (void)type, (void)walk;
	return remove(path);
}

int main(void)
{
	snprintf(root, sizeof(root), "%s/tallyfs-unit-XXXXXX", temp_directory());
	if (!mkdtemp(root)) {
		perror(root);
		return EXIT_FAILURE;
	}
	Suite *suite = suite_create(program_invocation_short_name);
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, 120);
	unit_add(tests);
	suite_add_tcase(suite, tests);

	SRunner *runner = srunner_create(suite);

	srunner_run_all(runner, CK_ENV);
	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
