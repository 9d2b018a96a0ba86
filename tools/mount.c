/* `tallyfs mount`: checks the stores and the mount point, and serves them, as a daemon or not. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <syslog.h>
#include <unistd.h>

#include "base/escape.h"
#include "db/disk/directory.h"
#include "db/disk/store_paths.h"
#include "db/store.h"
#include "fs/fuse/mounts.h"
#include "fs/fuse/server.h"
#include "tools/command.h"
#include "tools/mount_options.h"
#include "tools/rewrite.h"

struct mount_plan {
	const struct call *call;
	struct server_options server;
	struct buf fuse;    /* the options that go to libfuse */
	VEC(char *) stores; /* absolute paths */
	struct mount_point point;
};

static void plan_release(struct mount_plan *plan)
{
	vec_each(store, &plan->stores)
		free(*store);
	vec_release(&plan->stores);
	buf_release(&plan->fuse);
}

static bool is_within(const char *path, const char *dir)
{
	struct slice rest = slice_of(path);

	return slice_skip(&rest, slice_of(dir)) && (!rest.len || *rest.ptr == '/' || !dir[1]);
}

static const char *mount_operand(const struct call *call)
{
	return call->operands[call->operand_count - 1];
}

static int find_stores(struct mount_plan *plan, struct error *err)
{
	struct server_options *server = &plan->server;

	for (size_t i = 0; i + 1 < plan->call->operand_count; i++) {
		const char *store = plan->call->operands[i];
		char *path = realpath(store, NULL);

		if (!path)
			return error_at_path(err, errno, store);
		vec_push(&plan->stores, path);
	}
	server->stores = (const char *const *)plan->stores.at;
	server->store_count = plan->stores.len;
	server->tree.snapshot |= are_several_stores(server->stores, server->store_count) ||
				 path_is_sealed(*server->stores);
	return 0;
}

static int find_places(struct mount_plan *plan, struct error *err)
{
	const char *dir = mount_operand(plan->call);
	const struct mount_point *point = &plan->point;

	TRY(find_stores(plan, err));

	int result = mount_point_inspect(dir, &plan->point, err);

	if (result == -ENOENT && access(dir, F_OK))
		return error_set(err, ENOENT, "%s: no such directory; make it first", dir);
	TRY(result);
	if (point->is_ours && point->is_dead)
		return error_set(err, ENOTCONN,
				 "%s is still mounted, but its daemon has died; "
				 "`tallyfs unmount` clears it",
				 dir);
	if (point->is_fuse)
		return error_set(err, EBUSY, "%s is already mounted (%s)", dir, point->type);
	vec_each(store, &plan->stores)
		if (is_within(*store, point->path))
			return error_set(err, EINVAL, "a mount on %s would hide the store itself",
					 dir);

	bool is_sealed;

	if (directory_format(dir, &is_sealed, err) > 0)
		return error_set(err, EINVAL, "%s is a store; name a directory to mount on last",
				 dir);
	return 0;
}

static void log_to_terminal(const char *text)
{
	complain("%s", text);
}

static void log_to_syslog(const char *text)
{
	AUTO_BUF safe = { 0 };

	escape_terminal(&safe, slice_of(text));
	syslog(LOG_DAEMON | LOG_ERR, "%s", buf_string(&safe));
}

static void silence(int fd)
{
	int null = open("/dev/null", O_RDWR);

	if (null >= 0 && null != fd) {
		dup2(null, fd);
		close(null);
	}
}

/* Mounts, and returns the exit status so far. */
static int start(struct mount_plan *plan, struct server **server)
{
	struct error err;

	if (find_places(plan, &err) < 0)
		return command_failed(&err);
	*server = server_new(&plan->server);
	if (!*server)
		return command_misused(plan->call, "unknown or malformed mount option");
	return server_mount(*server, plan->point.path, &err) < 0 ? command_failed(&err) : EXIT_DONE;
}

static int serve(struct mount_plan *plan, struct server *server)
{
	struct error err;

	if (server_run(server, &err) >= 0)
		return EXIT_DONE;
	plan->server.log(err.text);
	return EXIT_FAILED;
}

static int run_in_foreground(struct mount_plan *plan)
{
	AUTO(server_free_p) struct server *server = NULL;

	plan->server.log = log_to_terminal;

	int status = start(plan, &server);

	return status ? status : serve(plan, server);
}

/*
 * The daemon writes its status to the pipe `verdict`. Until then its standard error is the file
 * `messages`, so no helper that libfuse leaves running holds a pipe of the caller's open.
 */
static int run_as_daemon(struct mount_plan *plan, int verdict, int messages)
{
	AUTO(server_free_p) struct server *server = NULL;

	setsid();
	silence(STDIN_FILENO);
	silence(STDOUT_FILENO);
	dup2(messages, STDERR_FILENO);
	close(messages);
	openlog("tallyfs", LOG_PID, LOG_DAEMON);
	plan->server.log = log_to_syslog;

	unsigned char status = (unsigned char)start(plan, &server);

	silence(STDERR_FILENO);
	if (chdir("/") || write(verdict, &status, 1) != 1)
		status = EXIT_FAILED;
	close(verdict);
	return status ? status : serve(plan, server);
}

static int await_daemon(const char *dir, int verdict, int messages)
{
	char text[4096];
	unsigned char status;
	struct statfs st;
	bool heard = read(verdict, &status, 1) == 1;
	ssize_t len = pread(messages, text, sizeof(text), 0);

	close(verdict);
	close(messages);
	fwrite(text, 1, (size_t)MAX(len, 0), stderr);
	if (heard && status)
		return status;
	/* This returns once the daemon answers requests. */
	if (heard && !statfs(dir, &st))
		return EXIT_DONE;
	complain("%s: the daemon failed while starting; -f shows why", dir);
	return EXIT_FAILED;
}

static int run_in_background(struct mount_plan *plan)
{
	int verdict[2];

	/* Keeps our own descriptors off the three that the daemon replaces. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			silence(fd);

	int messages = memfd_create("messages", MFD_CLOEXEC);
	pid_t pid = messages < 0 || pipe2(verdict, O_CLOEXEC) ? -1 : fork();

	if (pid < 0) {
		complain("cannot start the daemon: %s", strerror(errno));
		return EXIT_FAILED;
	}
	close(verdict[pid ? 1 : 0]);
	return pid ? await_daemon(mount_operand(plan->call), verdict[0], messages)
		   : run_as_daemon(plan, verdict[1], messages);
}

static int run_mount(const struct call *call)
{
	AUTO(plan_release) struct mount_plan plan = { .call = call, .server.tree = tree_defaults };
	struct error err;

	if (mount_options_parse(call, &plan.server, &plan.fuse))
		return EXIT_USAGE;
	if (upgrade_stores(call->operands, call->operand_count - 1, &err) < 0)
		return command_failed(&err);
	return call_flag(call, "foreground") ? run_in_foreground(&plan) : run_in_background(&plan);
}

static const struct flag flags[] = {
	{ "foreground", 'f', NULL, "stay in the foreground, and print why requests fail" },
	{ "options", 'o', "OPTS", "mount options, joined by commas" },
	{ 0 },
};

static void print_notes(void)
{
	puts("Several stores, or a directory of stores, make one tree, which is a snapshot.\n");
	mount_options_print_help();
	puts("Without -f, the causes of I/O errors go to syslog.");
}

const struct command mount_command = {
	.name = "mount",
	.operands = "STORE... DIR",
	.summary = "Serve one or more stores as a read-only tree of files",
	.min_operands = 2,
	.max_operands = SIZE_MAX,
	.flags = flags,
	.print_notes = print_notes,
	.run = run_mount,
};
