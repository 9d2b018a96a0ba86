#include "fs/fuse/server.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "fs/fuse/adapter.h"
#include "fs/fuse/handshake.h"
#include "fs/fuse/mounts.h"
#include "fs/fuse/snapshot_reaper.h"
#include "fs/fuse/tuning.h"
#include "fs/fuse/workers.h"

#define DEVICE "/dev/fuse"
#define WITHOUT_FUSE "`tallyfs ls` and `tallyfs cat` read the same tree without FUSE"

struct server {
	struct adapter adapter;
	bool mounted;
};

struct server *server_new(const struct server_options *options)
{
	struct server *server = NEW(struct server);
	struct adapter *adapter = &server->adapter;
	AUTO_FREE char *name = xprintf("fsname=%s", *options->stores);
	AUTO_FREE char *list = NULL;

	/* A later option wins. */
	if (fuse_opt_add_opt_escaped(&list, name) ||
	    (*options->fuse && fuse_opt_add_opt(&list, options->fuse)) ||
	    fuse_opt_add_opt(&list, "ro,default_permissions,subtype=" MOUNT_SUBTYPE))
		out_of_memory();

	char *words[] = { "tallyfs", "-o", list, NULL };
	struct fuse_args args = FUSE_ARGS_INIT(COUNT_OF(words) - 1, words);

	adapter->options = options;
	adapter->inodes = inodes_new();
	pthread_mutex_init(&adapter->handles_lock, NULL);
	adapter->session =
		fuse_session_new(&args, &adapter_operations, sizeof(adapter_operations), adapter);
	fuse_opt_free_args(&args);
	if (adapter->session)
		return server;
	server_free(server);
	return NULL;
}

void server_free(struct server *server)
{
	struct adapter *adapter = &server->adapter;

	if (server->mounted)
		fuse_session_unmount(adapter->session);
	if (adapter->tree)
		fuse_remove_signal_handlers(adapter->session);
	if (adapter->session)
		fuse_session_destroy(adapter->session);
	while (adapter->handles)
		handle_free(adapter, adapter->handles);
	pthread_mutex_destroy(&adapter->handles_lock);
	inodes_free(adapter->inodes);
	if (adapter->tree)
		tree_close(adapter->tree);
	free(server);
}

static int check_device(struct error *err)
{
	int fd = open(DEVICE, O_RDWR | O_CLOEXEC);

	if (fd >= 0) {
		close(fd);
		return 0;
	}
	if (errno == EACCES || errno == EPERM)
		return error_set(err, EACCES, "no permission to use " DEVICE "; " WITHOUT_FUSE);
	return error_set(err, ENODEV, "FUSE is not available (" DEVICE ": %s); " WITHOUT_FUSE,
			 strerror(errno));
}

int server_mount(struct server *server, const char *dir, struct error *err)
{
	struct adapter *adapter = &server->adapter;
	struct tree_totals totals;

	TRY(check_device(err));
	tune_process();
	adapter->mounted_at = time(NULL);
	TRY(tree_open_all(adapter->options->stores, adapter->options->store_count,
			  &adapter->options->tree, &adapter->tree, err));
	tree_warm(adapter->tree);
	memory_limit_set(adapter->options->tree.cache);
	/* libfuse leaves alone a signal that is ignored, as whoever started us may have had it. */
	signal(SIGTERM, SIG_DFL);
	if (fuse_set_signal_handlers(adapter->session))
		return error_set(err, EIO, "cannot handle signals");
	TRY(tree_totals(adapter->tree, &totals, err));
	adapter->common.st_uid = getuid();
	adapter->common.st_gid = getgid();
	adapter->common.st_atime = totals.created;
	adapter->common.st_mtime = totals.created;
	adapter->common.st_ctime = totals.created;
	if (fuse_session_mount(adapter->session, dir))
		return error_set(err, EIO, "cannot mount on %s; " WITHOUT_FUSE, dir);
	server->mounted = true;
	if (adapter->options->tree.snapshot)
		adapter->device = mount_device(dir);
	return 0;
}

int server_run(struct server *server, struct error *err)
{
	TRY(handshake(server->adapter.session, err));

	AUTO(snapshot_reaper_stop_p)
	UNUSED struct snapshot_reaper *reaper =
		snapshot_reaper_start(server->adapter.tree, server->adapter.inodes);

	return workers_run(server->adapter.session, err);
}
