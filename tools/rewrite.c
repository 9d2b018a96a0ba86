#include "tools/rewrite.h"

#include <stdio.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/units.h"
#include "db/disk/directory.h"
#include "db/disk/filesystem.h"
#include "db/disk/store_paths.h"
#include "ingest/options.h"
#include "tools/command.h"
#include "tools/progress.h"
#include "tools/upkeep.h"
#include "upkeep/format1/upgrade.h"

/* One store's rebuild or upgrade. Set the members up to `sources`; the rest starts as zero. */
struct rewriting {
	const char *path, *dest;
	bool dest_is_sealed;
	struct rebuild_order order;
	const char *const *sources;
	struct rebuild_report report;
	double seconds;
};

/* The bar starts once no other writer is waited for. */
static void start_bar(struct rewriting *w)
{
	w->report.ingest.say = options_are_given(&w->order.options.read) ? progress_say : NULL;
	w->report.ingest.context = progress_start(&w->report.ingest, true);
}

static int stop_bar(struct rewriting *w, int status)
{
	w->seconds = progress_stop(w->report.ingest.context);
	return status;
}

static int rebuild_current(struct rewriting *w, struct error *err)
{
	const struct store_options options = { .write = !w->dest, .cache = UPKEEP_CACHE };
	AUTO(store_close_p) struct store *store = NULL;
	AUTO(writer_close_p) struct writer *writer = NULL;
	AUTO(id_list_release) struct id_list sources = { 0 };
	struct rebuild_order order = w->order;

	TRY(store_open(w->path, &options, &store, err));
	TRY(w->dest ? store_pin(store, err) : upkeep_lock(store, &writer, err));
	TRY(upkeep_find_sources(store, w->sources, &sources, err));
	order.sources = sources.ids.len ? &sources : NULL;
	start_bar(w);
	return stop_bar(w,
			rebuild_store(store, w->dest, w->dest_is_sealed, &order, &w->report, err));
}

/* Gives 0 if another process has done it meanwhile. */
static int upgrade(struct rewriting *w, bool sealed, struct error *err)
{
	TRY(sealed ? 0 : filesystem_check_local(w->path, err));

	AUTO_FD lock = sealed ? -1 : upkeep_lock_directory(w->path, err);

	TRY(sealed ? 0 : lock);
	start_bar(w);
	return stop_bar(w, upgrade_format_1(w->path, lock, w->dest, w->dest_is_sealed, &w->order,
					    &w->report, err));
}

static void tell_of_kept(const struct rewriting *w)
{
	uint64_t kept = w->report.files_kept;

	if (kept)
		complain("%s: %s file%s kept %s times, hosts, jobs and values as they were, as "
			 "some of the lines or options that gave those are no longer known; "
			 "`tallyfs rebuild --source NAME` with the file's options reads one again",
			 w->dest ? w->dest : w->path, human_count(kept).text, plural(kept),
			 kept == 1 ? "its" : "their");
}

int rewrite_store(const char *path, const char *dest, const struct rebuild_order *order,
		  const char *const *sources, struct error *err)
{
	bool sealed;
	int format = directory_format(path, &sealed, err);

	TRY(format);
	if (sealed && !dest)
		return error_set(err, EROFS,
				 "%s: the store is sealed, and never changes; `tallyfs rebuild %s "
				 "NEW` writes a new one",
				 path, path);
	if (format < STORE_FORMAT && sources && *sources)
		return error_set(err, EINVAL,
				 "%s: the store has format %d; rebuild it without --source first",
				 path, format);

	struct rewriting w = { path, dest, sealed, *order, sources };
	const struct ingest_report *done = &w.report.ingest;
	int upgraded = format < STORE_FORMAT ? upgrade(&w, sealed, err) : 0;

	TRY(upgraded ? upgraded : rebuild_current(&w, err));
	upkeep_save_jobs(dest ? dest : path);
	printf("rebuilt %s line%s (%s) in %.2f s; %s file%s read again, and %s line%s changed\n",
	       human_count(done->lines).text, plural(done->lines), human_bytes(done->bytes).text,
	       w.seconds, human_count(done->files_added).text, plural(done->files_added),
	       human_count(w.report.lines_changed).text, plural(w.report.lines_changed));
	tell_of_kept(&w);
	return 0;
}

int thaw_format_1(const char *path, const char *dest, struct error *err)
{
	struct rewriting w = { path, dest };

	TRY(upgrade(&w, true, err));
	tell_of_kept(&w);
	return 0;
}

static int upgrade_store(const char *path, struct error *err)
{
	struct rewriting w = { path };
	bool sealed;
	int format = directory_format(path, &sealed, err);

	if (format < 0 || sealed || access(path, W_OK) ||
	    (format == STORE_FORMAT && !store_has_other_unicode(path)))
		return 0;
	if (format < STORE_FORMAT)
		complain("%s: upgrading the store from format %d to format %d", path, format,
			 STORE_FORMAT);
	else
		complain("%s: indexing the store again, as this machine has another version of "
			 "Unicode",
			 path);
	TRY(format < STORE_FORMAT ? upgrade(&w, false, err) : rebuild_current(&w, err));
	upkeep_save_jobs(path);
	tell_of_kept(&w);
	return 0;
}

int upgrade_stores(char *const *paths, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		AUTO(member_paths_release) struct member_paths members = { 0 };

		if (!is_directory_of_stores(paths[i]))
			TRY(upgrade_store(paths[i], err));
		else if (member_paths_find((const char *const *)&paths[i], 1, &members, err) >= 0)
			vec_each(member, &members.list)
				TRY(upgrade_store(member->path, err));
	}
	return 0;
}
