#include "tools/rewrite.h"

#include <stdio.h>
#include <unistd.h>

#include "base/units.h"
#include "db/disk/directory.h"
#include "db/disk/store_paths.h"
#include "ingest/options.h"
#include "tools/command.h"
#include "tools/progress.h"
#include "tools/upkeep.h"
#include "upkeep/format1/upgrade.h"

static int rebuild_current(const char *path, const char *dest, struct rebuild_order *order,
			   const char *const *names, struct rebuild_report *report,
			   struct error *err)
{
	AUTO(store_close_p) struct store *store = NULL;
	AUTO(writer_close_p) struct writer *writer = NULL;
	AUTO(id_list_release) struct id_list sources = { 0 };

	TRY(store_open(path, &(struct store_options){ .write = !dest, .cache = UPKEEP_CACHE },
		       &store, err));
	TRY(dest ? store_pin(store, err) : upkeep_lock(store, &writer, err));
	TRY(upkeep_find_sources(store, names, &sources, err));
	order->sources = sources.ids.len ? &sources : NULL;
	return rebuild_store(store, dest, store_is_sealed(store), order, report, err);
}

static void tell_of_kept(const char *path, const struct rebuild_report *report)
{
	if (report->files_kept)
		complain("%s: %s file%s kept %s times, hosts, jobs and values as they were, as "
			 "some of the "
			 "lines or options that gave those are no longer known; `tallyfs rebuild "
			 "--source "
			 "NAME` with the file's options reads one again",
			 path, human_count(report->files_kept).text, plural(report->files_kept),
			 report->files_kept == 1 ? "its" : "their");
}

static int rewrite(const char *path, const char *dest, bool dest_is_sealed,
		   const struct ingest_options *options, const char *const *sources,
		   struct rebuild_report *report, double *seconds, struct error *err)
{
	struct rebuild_order order = { .options = *options };
	bool sealed;
	int format = directory_format(path, &sealed, err);
	int status = 0;

	TRY(format);
	if (sealed && !dest)
		return error_set(err, EROFS,
				 "%s: the store is sealed, and never changes; `tallyfs rebuild %s "
				 "NEW` writes a new one",
				 path, path);
	if (format < STORE_FORMAT && sources && *sources && dest)
		return error_set(err, EINVAL,
				 "%s: the store has format %d; rebuild it without --source first",
				 path, format);
	report->ingest.say = options_are_given(&options->read) ? progress_say : NULL;
	report->ingest.context = progress_start(&report->ingest, true);
	if (format < STORE_FORMAT)
		status = upgrade_format_1(path, dest, dest_is_sealed, &order, report, err);
	if (format == STORE_FORMAT || (!status && dest))
		status = rebuild_current(path, dest, &order, sources, report, err);
	*seconds = progress_stop(report->ingest.context);
	return status;
}

int rewrite_store(const char *path, const char *dest, const struct ingest_options *options,
		  const char *const *sources, struct error *err)
{
	struct rebuild_report report = { 0 };
	bool sealed = false;
	double seconds;

	directory_format(path, &sealed, err);
	TRY(rewrite(path, dest, sealed, options, sources, &report, &seconds, err));
	printf("rebuilt %s line%s (%s) in %.2f s; %s file%s read again, and %s line%s changed\n",
	       human_count(report.ingest.lines).text, plural(report.ingest.lines),
	       human_bytes(report.ingest.bytes).text, seconds,
	       human_count(report.ingest.files_added).text, plural(report.ingest.files_added),
	       human_count(report.lines_changed).text, plural(report.lines_changed));
	tell_of_kept(path, &report);
	return 0;
}

int thaw_format_1(const char *path, const char *dest, struct error *err)
{
	return rewrite(path, dest, false, &(struct ingest_options){ 0 }, NULL,
		       &(struct rebuild_report){ 0 }, &(double){ 0 }, err);
}

static int upgrade_store(const char *path, struct error *err)
{
	struct rebuild_report report = { 0 };
	bool sealed;
	int format = directory_format(path, &sealed, err);
	double seconds;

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
	TRY(rewrite(path, NULL, false, &(struct ingest_options){ 0 }, NULL, &report, &seconds,
		    err));
	tell_of_kept(path, &report);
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
