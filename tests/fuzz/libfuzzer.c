/* The entry for libFuzzer, which leaves flags with two dashes to us: --target=NAME and --list. */
#include <stdio.h>

#include "fuzz.h"

/* NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter) */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_target *target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	struct slice name = slice_of(*argc > 1 ? (*argv)[1] : "");
	bool named = slice_skip(&name, S("--target="));

	for (target = fuzz_targets; target->name; target++) {
		if (slice_eq(name, slice_of(target->name)))
			return 0;
		if (!named)
			printf("%s %s\n", target->name, target->seeds);
	}
	exit(slice_eq(name, S("--list")) ? EXIT_SUCCESS : EXIT_FAILURE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	target->run((struct slice){ (const char *)data, size });
	return 0;
}
/* NOLINTEND(readability-identifier-naming,readability-non-const-parameter) */
