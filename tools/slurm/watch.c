#include "tools/slurm/watch.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "ingest/stop.h"
#include "tools/command.h"
#include "tools/progress.h"
#include "tools/slurm/queue.h"
#include "tools/slurm/task.h"

/* The controller is asked less and less often. */
enum { FIRST_PAUSE_MS = 100, LONGEST_PAUSE_MS = 15000, MESSAGES_SHOWN = 50 };
#define OWN_MESSAGE S("tallyfs: ")

struct watch {
	struct layout *layout;
	int64_t start_ms;
	size_t counts[STAGE_COUNT];
	struct totals totals;
	struct buf progress; /* as last shown */
	bool is_drawn, is_blind;
};

static void erase(struct watch *w)
{
	if (w->is_drawn)
		status_line_erase();
	w->is_drawn = false;
}

/* Passes on a log's messages, if `pass_on`, and leaves its last line in `last`. */
static void read_log(const char *path, const struct shard *shard, bool pass_on, struct buf *last)
{
	FILE *log = fopen(path, "re");
	AUTO_FREE char *text = NULL;
	size_t room = 0;
	size_t count = 0;

	if (!log)
		return;
	while (getline(&text, &room, log) > 0) {
		struct slice line = slice_trim(slice_of(text));

		if (slice_skip(&line, OWN_MESSAGE) && pass_on && count++ < MESSAGES_SHOWN)
			complain("%s: %.*s", shard_name(shard).text, FMT(line));
		if (!slice_starts(line, S("building on ")))
			buf_set(last, line);
	}
	fclose(log);
	if (count > MESSAGES_SHOWN)
		complain("%s: %zu more in %s", shard_name(shard).text, count - MESSAGES_SHOWN,
			 path);
}

static void tell_failed(const struct watch *w, const struct shard *shard)
{
	AUTO_FREE char *log = shard_file(w->layout, shard, ".log");
	AUTO_BUF last = { 0 };
	AUTO_BUF text = { 0 };

	read_log(log, shard, false, &last);
	buf_printf(&text, "%s failed: job %s %s%s", shard_name(shard).text, task_id(shard).text,
		   *shard->state ? "ended as " : "has ended", shard->state);
	if (last.len)
		buf_printf(&text, ": %s", buf_string(&last));
	if (!access(log, F_OK))
		buf_printf(&text, "; its log is %s", log);
	else
		buf_printf(&text, "; it never started, or its node cannot write %s", log);
	complain("%s", buf_string(&text));
}

static void tell_sealed(struct watch *w, const struct shard *shard)
{
	AUTO_FREE char *log = shard_file(w->layout, shard, ".log");
	AUTO_FREE char *path = shard_file(w->layout, shard, ".totals");
	AUTO_BUF last = { 0 };
	struct totals own = { 0 };
	struct error err;

	read_log(log, shard, true, &last);
	if (totals_load(path, &own, &err) < 0) {
		complain("warning: the totals leave out %s: %s", shard_name(shard).text, err.text);
		own.warnings++;
	}
	if (own.failures)
		complain("%s is sealed without what could not be read; to try that again, remove "
			 "%s/%s and run the same command",
			 shard_name(shard).text, w->layout->shown, shard_name(shard).text);
	w->totals.lines += own.lines;
	w->totals.bytes += own.bytes;
	w->totals.files += own.files;
	w->totals.warnings += own.warnings;
	w->totals.failures += own.failures;
}

static void tell_news(struct watch *w)
{
	memset(w->counts, 0, sizeof(w->counts));
	vec_each(shard, &w->layout->shards) {
		w->counts[shard->stage]++;
		if (shard->is_told || shard_is_queued(shard))
			continue;
		shard->is_told = true;
		if (shard->stage == STAGE_SEALED)
			tell_sealed(w, shard);
		else
			tell_failed(w, shard);
	}
}

static void describe(const struct watch *w, struct buf *out)
{
	static const char *const words[] = {
		[STAGE_WAITING] = "waiting", [STAGE_RUNNING] = "running", [STAGE_FAILED] = "failed"
	};

	buf_printf(out, "%zu of %zu shard%s sealed", w->counts[STAGE_SEALED], w->layout->shards.len,
		   plural(w->layout->shards.len));
	for (int stage = STAGE_FAILED; stage >= STAGE_WAITING; stage--)
		if (w->counts[stage])
			buf_printf(out, ", %zu %s", w->counts[stage], words[stage]);
	vec_each(shard, &w->layout->shards) {
		if (shard->stage != STAGE_WAITING || !*shard->reason)
			continue;
		buf_adds(out, " (");
		escape_terminal(out, slice_of(shard->reason));
		buf_addc(out, ')');
		break;
	}
}

/* One line that is redrawn on a terminal, and elsewhere a line for each change. */
static void show_progress(struct watch *w)
{
	AUTO_BUF line = { 0 };

	describe(w, &line);
	if (isatty(STDERR_FILENO)) {
		buf_printf(&line, "; %s lines; %s", human_count(w->totals.lines).text,
			   human_duration((uint64_t)(clock_ms() - w->start_ms) / 1000).text);
		status_line_draw(&line);
		w->is_drawn = true;
	} else if (!slice_eq(buf_slice(&line), buf_slice(&w->progress))) {
		complain("%s", buf_string(&line));
		buf_set(&w->progress, buf_slice(&line));
	}
}

/* Whether any shard is still queued. */
static bool look(struct watch *w)
{
	struct error err;
	bool is_blind = queue_refresh(w->layout, &err) < 0;

	erase(w);
	if (is_blind && !w->is_blind)
		complain("%s; still waiting for the shards", err.text);
	w->is_blind = is_blind;
	tell_news(w);
	return w->counts[STAGE_WAITING] || w->counts[STAGE_RUNNING];
}

static void print_totals(const struct watch *w)
{
	const struct totals *t = &w->totals;

	printf("stored %s line%s (%s) from %s file%s in %zu shard%s", human_count(t->lines).text,
	       plural(t->lines), human_bytes(t->bytes).text, human_count(t->files).text,
	       plural(t->files), w->counts[STAGE_SEALED], plural(w->counts[STAGE_SEALED]));
	if (t->warnings)
		printf("; %s warning%s", human_count(t->warnings).text, plural(t->warnings));
	if (t->failures)
		printf("; %s input%s failed", human_count(t->failures).text, plural(t->failures));
	putchar('\n');
	fflush(stdout);
}

static int leave_running(struct watch *w)
{
	AUTO_BUF cancel = { 0 };

	erase(w);
	queue_cancel_command(&cancel, w->layout);
	complain("stopped waiting, but the array is still running; the same command waits for it "
		 "again, and `%s` ends it",
		 buf_string(&cancel));
	return EXIT_FAILED;
}

static void watch_release(struct watch *w)
{
	buf_release(&w->progress);
}

int watch_shards(struct layout *d, bool is_strict)
{
	AUTO(watch_release) struct watch w = { d, clock_ms() };

	while (look(&w)) {
		int64_t pause = FIRST_PAUSE_MS + (clock_ms() - w.start_ms) / 5;

		show_progress(&w);
		if (stop_or_input(-1, (int)MIN(pause, LONGEST_PAUSE_MS)) && stop_requested())
			return leave_running(&w);
	}
	print_totals(&w);
	if (w.counts[STAGE_FAILED])
		complain("%zu of %zu shard%s failed, so %s cannot be mounted yet; the same command "
			 "redoes only what failed",
			 w.counts[STAGE_FAILED], d->shards.len, plural(d->shards.len), d->shown);
	return w.counts[STAGE_FAILED] || w.totals.failures || (is_strict && w.totals.warnings)
		       ? EXIT_FAILED
		       : EXIT_DONE;
}
