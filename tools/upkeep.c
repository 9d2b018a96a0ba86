#include "tools/upkeep.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "base/cancel.h"
#include "base/escape.h"
#include "base/units.h"
#include "base/zone.h"
#include "db/disk/directory.h"
#include "job_table/table.h"
#include "query/period.h"
#include "tools/rewrite.h"
#include "upkeep/copy.h"

static volatile sig_atomic_t stop_asked;
static bool is_watching;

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
	is_watching = true;
	on_stop(ask_stop);
	cancel_watch(is_stop_asked, NULL);
}

int upkeep_open(char *path, struct store **out, struct error *err)
{
	upkeep_watch_signals();
	TRY(upgrade_stores(&path, 1, err));
	TRY(store_open(path, &(struct store_options){ .write = true, .cache = UPKEEP_CACHE }, out,
		       err));
	zone_use(store_zone(*out));
	return 0;
}

static int parse_before(struct slice text, int64_t *before, struct error *err)
{
	struct slice age = text;
	int64_t now = time(NULL);
	AUTO_BUF day = { 0 };
	struct period period;

	slice_skip(&age, S("last-"));
	if (period_ago(age, now, before)) {
		*before *= MICROS;
		return 0;
	}
	if (slice_find(text, S("..")))
		return error_set(err, EINVAL, "--before takes one time, not the range \"%.*s\"",
				 FMT(text));
	if (!period_day(text, now, &day))
		unescape_name(&day, text);
	TRY(period_parse(buf_slice(&day), &period, err));
	*before = period_start(&period);
	return 0;
}

int upkeep_parse_before(const struct call *call, int64_t *before)
{
	struct error err;

	if (parse_before(slice_of(call_flag(call, "before")), before, &err) < 0)
		return command_misused(call, "%s; an age is written as 90d", err.text);
	return EXIT_DONE;
}

void upkeep_tell_copy(const char *verb, const struct seal_totals *totals)
{
	printf("%s %s line%s in %s\n", verb, human_count(totals->lines).text, plural(totals->lines),
	       human_bytes(totals->disk_bytes).text);
}

/* There is nothing to undo while a command waits, so a signal may end it at once. */
static void begin_waiting(const char *path)
{
	if (is_watching)
		on_stop(SIG_DFL);
	complain("%s: waiting for another writer to finish", path);
}

int upkeep_lock(struct store *store, struct writer **out, struct error *err)
{
	TRY(cancel_check(err));

	int status = writer_open(store, false, out, err);

	if (status == -EAGAIN) {
		begin_waiting(store_path(store));
		status = writer_open(store, true, out, err);
	}
	if (is_watching)
		on_stop(ask_stop);
	return status;
}

int upkeep_lock_directory(const char *path, struct error *err)
{
	int lock = directory_lock(path, false, err);

	if (lock == -EAGAIN) {
		begin_waiting(path);
		lock = directory_lock(path, true, err);
	}
	if (is_watching)
		on_stop(ask_stop);
	return lock;
}

int upkeep_compact(struct store *store, struct error *err)
{
	AUTO_DROP struct snapshot *before = NULL;
	AUTO_DROP struct snapshot *after = NULL;
	uint64_t bytes = store_disk_bytes(store);

	TRY(store_snapshot(store, &before, err));
	TRY(compact_store(store, NULL, err));
	TRY(store_snapshot(store, &after, err));
	printf("compacted from %s in %s segment%s to %s in %s, dropping %s dead line%s\n",
	       human_bytes(bytes).text, human_count(before->segments.len).text,
	       plural(before->segments.len), human_bytes(store_disk_bytes(store)).text,
	       human_count(after->segments.len).text, human_count(before->dead->lines).text,
	       plural(before->dead->lines));
	return 0;
}

/* Finds a source by its name as `status` shows it, or else as by-source does. */
static int find_source(const struct snapshot *snapshot, const char *name, struct source *source,
		       struct error *err)
{
	AUTO_BUF plain = { 0 };
	int status = source_named(snapshot, slice_of(name), source, err);

	if (status != -ENOENT)
		return status;
	unescape_name(&plain, slice_of(name));
	status = source_named(snapshot, buf_slice(&plain), source, err);
	if (status == -ENOENT)
		return error_set(err, ENOENT,
				 "no source is named \"%s\"; `tallyfs status` lists the sources",
				 name);
	return status;
}

int upkeep_find_sources(struct store *store, const char *const *names, struct id_list *out,
			struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;
	AUTO_SOURCE source = { 0 };
	size_t kept = 0;

	TRY(store_snapshot(store, &snapshot, err));
	for (; names && *names; names++) {
		TRY(find_source(snapshot, *names, &source, err));
		vec_push(&out->ids, source.id);
	}
	vec_sort(&out->ids, compare_u32);
	vec_each(id, &out->ids)
		if (!kept || out->ids.at[kept - 1] != *id)
			out->ids.at[kept++] = *id;
	out->ids.len = kept;
	return 0;
}

void upkeep_save_jobs(const char *path)
{
	AUTO(store_close_p) struct store *store = NULL;

	if (store_open(path, &(struct store_options){ .cache = UPKEEP_CACHE }, &store,
		       &(struct error){ 0 }) >= 0)
		job_table_save(store);
}
