#include "tools/upkeep.h"

#include <signal.h>
#include <stdio.h>

#include "base/cancel.h"
#include "base/units.h"
#include "base/zone.h"
#include "tools/command.h"
#include "upkeep/compact.h"

static volatile sig_atomic_t stop_asked;

static void ask_stop(UNUSED int signal)
{
	stop_asked = 1;
}

static bool is_stop_asked(UNUSED void *context)
{
	return stop_asked;
}

/* A signal that is ignored, as under nohup, stays so. */
static void on_stop(void (*handler)(int))
{
	static const int signals[] = { SIGTERM, SIGINT, SIGHUP };

	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (signal(signals[i], handler) == SIG_IGN)
			signal(signals[i], SIG_IGN);
}

void upkeep_watch_signals(void)
{
	on_stop(ask_stop);
	signal(SIGXFSZ, SIG_IGN);
	cancel_watch(is_stop_asked, NULL);
}

int upkeep_open(const char *path, struct store **out, struct error *err)
{
	TRY(store_open(path, &(struct store_options){ .write = true, .cache = 16 << 20 }, out,
		       err));
	zone_use(store_zone(*out));
	return 0;
}

int upkeep_lock(struct store *store, struct writer **out, struct error *err)
{
	TRY(cancel_check(err));
	on_stop(SIG_DFL); /* there is nothing to undo while it waits */

	int status = writer_open(store, false, out, err);

	if (status == -EAGAIN) {
		complain("%s: waiting for another writer to finish", store_path(store));
		status = writer_open(store, true, out, err);
	}
	upkeep_watch_signals();
	return status;
}

int upkeep_compact(struct store *store, struct error *err)
{
	AUTO_DROP struct snapshot *before = NULL;
	AUTO_DROP struct snapshot *after = NULL;
	uint64_t bytes = store_disk_bytes(store);

	TRY(store_snapshot(store, &before, err));
	TRY(compact(before, err));
	TRY(store_snapshot(store, &after, err));
	printf("compacted from %s in %s segment%s to %s in %s, dropping %s dead line%s\n",
	       human_bytes(bytes).text, human_count(before->segments.len).text,
	       plural(before->segments.len), human_bytes(store_disk_bytes(store)).text,
	       human_count(after->segments.len).text, human_count(before->dead->lines).text,
	       plural(before->dead->lines));
	return 0;
}
