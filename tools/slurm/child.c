#include "tools/slurm/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/slurm/files.h"

void child_release(struct child *child)
{
	buf_release(&child->out);
	buf_release(&child->said);
}

/* Gives an errno. */
static int start(const char *const *words, const char *hidden, int out, int said, pid_t *pid)
{
	AUTO_FREE VEC(char *) variables = { 0 };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;

	for (char **variable = environ; *variable; variable++)
		if (!hidden || !slice_starts(slice_of(*variable), slice_of(hidden)))
			vec_push(&variables, *variable);
	vec_push(&variables, NULL);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, said, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

	int cause = posix_spawnp(pid, words[0], &actions, &attributes, (char *const *)words,
				 variables.at);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return cause;
}

static void collect(int fd, struct buf *out)
{
	if (fd < 0)
		return;
	lseek(fd, 0, SEEK_SET);
	read_rest(fd, out);
	close(fd);
}

int child_run(const char *const *words, const char *hidden, struct child *child, struct error *err)
{
	int out = memfd_create("out", MFD_CLOEXEC);
	int said = memfd_create("said", MFD_CLOEXEC);
	pid_t pid = 0;
	int cause = out < 0 || said < 0 ? errno : start(words, hidden, out, said, &pid);
	int status = 0;

	while (!cause && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	child->succeeded = !cause && !status;
	collect(out, &child->out);
	collect(said, &child->said);
	return cause ? error_set(err, cause, "cannot run %s: %s", words[0], strerror(cause)) : 0;
}

bool is_on_path(const char *program)
{
	const char *path = getenv("PATH");
	struct slice rest = slice_of(path ? path : "/bin:/usr/bin");

	for (struct slice directory; slice_next(&rest, ':', &directory);) {
		AUTO_FREE char *file =
			xprintf("%.*s%s%s", FMT(directory), directory.len ? "/" : "", program);

		if (!access(file, X_OK))
			return true;
	}
	return false;
}
