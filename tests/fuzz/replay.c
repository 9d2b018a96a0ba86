/* Runs each target on its seeds and on the inputs that once showed a fault, with any compiler. */
#include <glob.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fuzz.h"

static void replay(const struct fuzz_target *target, const char *path)
{
	AUTO_BUF content = { 0 };
	FILE *in = fopen(path, "re");

	fprintf(stderr, "%s %s\n", target->name, path);
	require(in);
	while (!feof(in) && !ferror(in))
		content.len += fread(buf_room(&content, BUFSIZ), 1, BUFSIZ, in);
	require(!ferror(in) && !fclose(in));

	AUTO_FREE char *exact = fuzz_copy(buf_slice(&content), 0);

	target->run((struct slice){ exact, content.len });
}

static size_t replay_all(const struct fuzz_target *target, const char *kind, const char *name)
{
	AUTO_FREE char *pattern = xprintf("tests/fuzz/%s/%s/*", kind, name);
	AUTO(globfree) glob_t found = { 0 };

	if (glob(pattern, 0, NULL, &found))
		return 0;
	for (size_t i = 0; i < found.gl_pathc; i++)
		replay(target, found.gl_pathv[i]);
	return found.gl_pathc;
}

/* So that a huge allocation fails here too. ASan needs all the address space. */
static void limit_heap(void)
{
#ifndef SANITIZED
	struct rlimit limit;

	require(!getrlimit(RLIMIT_DATA, &limit));
	limit.rlim_cur = MIN(limit.rlim_cur, (rlim_t)1 << 30);
	require(!setrlimit(RLIMIT_DATA, &limit));
#endif
}

int main(void)
{
	size_t count = 0;

	require(!chdir(SOURCE_ROOT));
	limit_heap();
	fuzz_every_way = true;
	for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
		size_t seeds = replay_all(target, "seeds", target->seeds);

		require(seeds);
		count += seeds + replay_all(target, "findings", target->name);
	}
	printf("replayed %zu inputs\n", count);
	return EXIT_SUCCESS;
}
