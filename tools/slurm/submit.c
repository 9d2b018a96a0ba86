/*
 * Each run lists the inputs anew. Shards that are sealed or queued are kept, if their plans still
 * hold, and all other files are dealt to the rest. So the whole always fits one listing.
 */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/zone.h"
#include "db/disk/shard_id.h"
#include "ingest/shard/split.h"
#include "ingest/stop.h"
#include "ingest/walk/visit.h"
#include "tools/reading_flags.h"
#include "tools/slurm/files.h"
#include "tools/slurm/queue.h"
#include "tools/slurm/slurm.h"
#include "tools/slurm/watch.h"

struct submission {
	const struct call *call;
	unsigned wanted;
	char *const *paths;
	size_t path_count;
	struct sbatch_options sbatch;
	word_list ingest_words; /* owned */
	struct layout layout;
	struct shard_plan plan;
	struct split split;
	VEC(uint32_t) open; /* the shards to submit */
	struct ingest_report report;
	bool is_outdated; /* a kept shard's file has grown */
};

static void submission_release(struct submission *s)
{
	vec_release(&s->sbatch.words);
	vec_each(word, &s->ingest_words)
		free((char *)*word);
	vec_release(&s->ingest_words);
	layout_release(&s->layout);
	split_release(&s->split);
	shard_plan_release(&s->plan);
	vec_release(&s->open);
}

static int parse_operands(struct submission *s, struct error *err)
{
	const struct call *call = s->call;
	size_t own = call->operand_count - call->trailing_count;

	if (own < 2)
		return error_set(err, EINVAL, "with --slurm, the directory and paths go before --");
	s->paths = call->operands + 1;
	s->path_count = own - 1;
	vec_each(given, &call->flags)
		if (!strcmp(given->flag->name, "sbatch"))
			TRY(sbatch_options_add(&s->sbatch, given->value, err));
	for (size_t i = own; i < call->operand_count; i++)
		TRY(sbatch_options_add(&s->sbatch, call->operands[i], err));
	for (size_t i = 0; i < s->path_count; i++) {
		struct stat st;

		if (names_descriptor(slice_of(s->paths[i])) ||
		    (!stat(s->paths[i], &st) && (S_ISFIFO(st.st_mode) || S_ISCHR(st.st_mode))))
			return error_set(err, EINVAL,
					 "%s: other nodes cannot read standard input, a pipe or a "
					 "device; with --slurm, save it as a file first",
					 s->paths[i]);
	}
	return 0;
}

/* Whether a flag of `ingest` says how files are read, and is not for the submitter alone. */
static bool is_for_tasks(const struct flag *flag)
{
	static const struct flag reading[] = { READING_FLAGS };

	for (size_t i = 0; i < COUNT_OF(reading); i++)
		if (!strcmp(flag->name, reading[i].name))
			return true;
	return !strcmp(flag->name, "name");
}

/* Collects the options for the tasks, in the table's order so that two calls can be compared. */
static void gather_options(struct submission *s)
{
	AUTO_BUF text = { 0 };

	s->plan.zone = xstrdup(zone_name(zone_of_process()));
	buf_printf(&text, "TZ=%s --slurm=%u", s->plan.zone, s->wanted);
	for (const struct flag *f = s->call->command->flags; f->help; f++) {
		if (!is_for_tasks(f))
			continue;
		vec_each(given, &s->call->flags) {
			if (given->flag != f)
				continue;
			vec_push(&s->ingest_words, xprintf("--%s%s%s", f->name,
							   f->argument ? "=" : "", given->value));
			if (strcmp(f->name, "threads") != 0)
				buf_printf(&text, " %s", *vec_last(&s->ingest_words));
		}
	}
	s->plan.options = slice_dup(buf_slice(&text));
}

static int check_beforehand(const struct submission *s, struct error *err)
{
	if (!is_on_path("sbatch"))
		return error_set(
			err, ENOENT,
			"--slurm needs sbatch, which is not on PATH; run this where jobs are "
			"submitted, or leave out --slurm to ingest on this machine");
	for (size_t i = 0; i < s->path_count; i++)
		if (access(s->paths[i], F_OK))
			return error_set(err, errno, "%s: %s; nothing was submitted", s->paths[i],
					 strerror(errno));
	return 0;
}

static void say(void *context UNUSED, enum severity severity UNUSED, const char *message)
{
	complain("%s", message);
}

static int list_inputs(struct submission *s, const struct ingest_options *options,
		       struct error *err)
{
	s->report.say = say;
	ingest_list(s->layout.real, s->paths, s->path_count, options, &s->report, &s->plan.walk);
	if (!s->plan.walk.listing.entries.len)
		return error_set(err, ENOENT, "the paths hold no files; nothing was submitted");
	TRY(shard_plan_complete(&s->plan, err));
	split_init(&s->split, &s->plan, options->name);
	return 0;
}

/* What the user can do to have a kept shard built again. The caller frees it. */
static char *way_to_redo(const struct submission *s, const struct shard *shard)
{
	return shard_is_queued(shard)
		       ? xprintf("cancel job %s", task_id(shard).text)
		       : xprintf("remove %s/%s", s->layout.shown, shard_name(shard).text);
}

static int keep(struct submission *s, const struct shard *shard, struct error *err)
{
	AUTO_FREE char *path = shard_file(&s->layout, shard, ".plan");
	AUTO_FREE char *redo = way_to_redo(s, shard);
	AUTO_SHARD_PLAN earlier = { 0 };
	struct error change;

	if (shard->stage == STAGE_SEALED)
		TRY(shard_check_sealed(&s->layout, shard, err));
	TRY(load_plan(path, &earlier, err));
	if (strcmp(earlier.options, s->plan.options) != 0)
		return error_set(err, EINVAL,
				 "%s was begun with other options (%s), and these are %s; give the "
				 "same again, or name a new directory",
				 s->layout.shown, earlier.options, s->plan.options);

	int status = split_keep(&s->split, &earlier, shard->number, &change);

	if (status)
		error_format(err, ESTALE,
			     "%s since %s was planned; to build that shard again, %s and run the "
			     "same command, or else name a new directory",
			     change.text, shard_name(shard).text, redo);
	if (status > 0)
		complain("%s", err->text);
	s->is_outdated |= status > 0;
	return MIN(status, 0);
}

static void start_over(struct submission *s)
{
	size_t count = MIN(s->wanted, s->split.bundles.len);

	if (count < s->wanted)
		complain(
			"making %zu shard%s, not %u: the inputs have no more sources, and a source "
			"is never split",
			count, plural(count), s->wanted);
	layout_reset(&s->layout, count);
}

static int choose_shards(struct submission *s, struct error *err)
{
	size_t kept = 0;

	vec_each(shard, &s->layout.shards) {
		if (shard->stage == STAGE_SEALED || shard_is_queued(shard)) {
			TRY(keep(s, shard, err));
			kept++;
		} else {
			*shard = (struct shard){ .number = shard->number };
		}
	}
	if (!kept)
		start_over(s);
	vec_each(shard, &s->layout.shards)
		if (shard->stage == STAGE_OPEN)
			vec_push(&s->open, shard->number);
	if (s->open.len || !split_leftover(&s->split))
		return 0;

	AUTO_FREE char *path = shard_plan_path(&s->plan, split_leftover(&s->split));

	return error_set(err, ESTALE,
			 "%s is new since the shards of %s were planned; ingest what is new into "
			 "another directory, and mount both",
			 path, s->layout.shown);
}

static int write_plan(const struct submission *s, const struct shard *shard, struct error *err)
{
	static const char *const traces[] = { ".exit", ".log", ".totals" };
	AUTO_FREE char *path = shard_file(&s->layout, shard, ".plan");
	AUTO_FREE char *stamp = shard_file(&s->layout, shard, ".stamp");
	AUTO_FREE char *place = xprintf("%s/%s", s->layout.real, shard_name(shard).text);
	AUTO_FREE char *id = shard_id_path(place);
	AUTO_BUF bytes = { 0 };

	TRY(save_file(stamp, slice_of(s->layout.stamp.text), err));
	TRY(save_file(id, S(""), err));
	for (size_t i = 0; i < COUNT_OF(traces); i++) {
		AUTO_FREE char *trace = shard_file(&s->layout, shard, traces[i]);

		unlink(trace);
	}
	shard_plan_encode(&bytes, &s->plan, s->split.shard_of, shard->number);
	return save_file(path, buf_slice(&bytes), err);
}

static void announce(const struct submission *s)
{
	const struct listing *l = &s->plan.walk.listing;
	const struct shard *first = &s->layout.shards.at[s->open.at[0] - 1];
	uint64_t files = 0;
	uint64_t bytes = 0;

	for (size_t i = 0; i < l->entries.len; i++) {
		if (strcmp(s->layout.shards.at[s->split.shard_of[i] - 1].job, first->job) != 0)
			continue;
		files++;
		bytes += l->entries.at[i].size;
	}
	complain("submitted job %.*s for %zu of %zu shard%s: %s file%s, %s",
		 (int)strcspn(first->job, ";"), first->job, s->open.len, s->layout.shards.len,
		 plural(s->layout.shards.len), human_count(files).text, plural(files),
		 human_bytes(bytes).text);
}

/* From here on a signal only ends the waiting, so that no array goes unrecorded. */
static void catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action = { .sa_handler = stop_request,
				    .sa_flags = SA_RESTART | SA_RESETHAND };
	struct sigaction old;

	stop_prepare();
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (!sigaction(numbers[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
}

static int submit_open(struct submission *s, struct error *err)
{
	if (!s->open.len) {
		complain("nothing to submit: every shard is sealed or in the queue");
		return 0;
	}
	split_deal(&s->split, s->open.at, s->open.len);
	TRY(layout_save_jobs(&s->layout, err));
	vec_each(number, &s->open)
		TRY(write_plan(s, &s->layout.shards.at[*number - 1], err));
	TRY(layout_save_names(&s->layout, err));
	TRY(stop_check(err));
	TRY(queue_submit(&s->layout, &s->sbatch, &s->ingest_words, err));
	announce(s);
	return 0;
}

static int submit(struct submission *s, const struct ingest_options *options, struct error *err)
{
	struct error cause;

	gather_options(s);
	TRY(check_beforehand(s, err));
	TRY(layout_open(&s->layout, s->call->operands[0], err));
	TRY(list_inputs(s, options, err));
	if (queue_refresh(&s->layout, &cause) < 0)
		return error_set(err, EAGAIN,
				 "cannot tell whether the earlier tasks still run, so nothing was "
				 "submitted: %s",
				 cause.text);
	TRY(choose_shards(s, err));
	catch_signals();
	return submit_open(s, err);
}

int slurm_submit(const struct call *call, const struct ingest_options *options, unsigned shards)
{
	AUTO(submission_release) struct submission s = { call, shards };
	struct error err;

	if (parse_operands(&s, &err) < 0)
		return command_misused(call, "%s", err.text);
	signal(SIGCHLD, SIG_DFL); /* if it is ignored, sbatch's status is lost */
	if (submit(&s, options, &err) < 0)
		return command_failed(&err);

	int status = watch_shards(&s.layout, call_flag(call, "strict"));

	return s.report.failures || s.is_outdated ? EXIT_FAILED : status;
}
