#include "tools/slurm/queue.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "ingest/stop.h"
#include "tools/command.h"
#include "tools/slurm/files.h"
#include "tools/slurm/task.h"

/* How long a shard may take to show here, after its task has completed on another machine. */
enum { VISIBLE_MS = 90000 };

/*
 * Whether --slurm needs this option of sbatch for itself. sbatch also takes any start of a long
 * option's name.
 */
static bool is_taken(const char *word)
{
	static const char *const taken[] = { "--array", "--wait", "--wrap", "--quiet",
					     "--test-only" };
	struct slice name = { word, strcspn(word, "=") };

	for (size_t i = 0; i < COUNT_OF(taken); i++)
		if (name.len > 1 && slice_starts(slice_of(taken[i]), name))
			return true;
	return !strcmp(word, "-W") || !strcmp(word, "-Q") || !strncmp(word, "-a", 2);
}

static bool may_take_value(const char *word)
{
	return word[0] == '-' && word[1] && (word[1] == '-' ? !strchr(word, '=') : !word[2]);
}

static bool is_script(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char start[2];

	if (fd < 0)
		return false;

	bool is = pread(fd, start, 2, 0) == 2 && !memcmp(start, "#!", 2);

	close(fd);
	return is;
}

/* sbatch runs the first word that is no option or value, and only it knows which take a value. */
static int check_value(const word_list *before, const char *word, struct error *err)
{
	if (!before->len || !may_take_value(*vec_last(before)))
		return error_set(err, EINVAL,
				 "%s is no option of sbatch; with --slurm, paths go before --",
				 word);
	if (is_script(word))
		return error_set(err, EINVAL,
				 "sbatch might run the script %s; paths go before --, and an "
				 "option's value can be written --OPTION=VALUE",
				 word);
	return 0;
}

int sbatch_options_add(struct sbatch_options *options, const char *word, struct error *err)
{
	struct slice value = slice_of(word);
	uint64_t limit;

	if (slice_skip(&value, S("--array=%")) && slice_to_u64(value, &limit)) {
		options->throttle = strchr(word, '%');
		return 0;
	}
	if (is_taken(word))
		return error_set(err, EINVAL,
				 "%s cannot go to sbatch, as --slurm makes the array and waits for "
				 "it; --array=%%N lets N tasks run at once",
				 word);
	if (*word != '-')
		TRY(check_value(&options->words, word, err));
	vec_push(&options->words, word);
	return 0;
}

/* Appends the numbers of the open shards as --array takes them, and returns the highest. */
static uint32_t print_open_indexes(struct buf *out, const struct layout *d)
{
	const struct shard *all = d->shards.at;
	uint32_t highest = 0;

	for (size_t i = 0; i < d->shards.len; i++) {
		size_t first = i;

		if (all[i].stage != STAGE_OPEN)
			continue;
		while (i + 1 < d->shards.len && all[i + 1].stage == STAGE_OPEN)
			i++;
		buf_printf(out, "%s%u", highest ? "," : "", all[first].number);
		if (i > first)
			buf_printf(out, "-%u", all[i].number);
		highest = all[i].number;
	}
	return highest;
}

/* The cluster's MaxArraySize, or UINT64_MAX if scontrol does not tell. */
static uint64_t max_array_size(void)
{
	AUTO_CHILD scontrol = { 0 };
	struct error ignored;
	uint64_t size;

	child_run((const char *[]){ "scontrol", "show", "config", NULL }, NULL, &scontrol,
		  &ignored);
	for (struct slice rest = buf_slice(&scontrol.out), line, name;
	     slice_next(&rest, '\n', &line);)
		if (slice_cut(&line, '=', &name) && slice_eq(slice_trim(name), S("MaxArraySize")) &&
		    slice_to_u64(slice_trim(line), &size))
			return size;
	return UINT64_MAX;
}

static int refused(const struct child *sbatch, uint32_t highest, struct error *err)
{
	if (!slice_find(buf_slice(&sbatch->said), S("Invalid job array specification")))
		return error_set(err, EINVAL, "sbatch refused the job array");

	uint64_t size = max_array_size();

	if (size > highest)
		return error_set(
			err, EINVAL,
			"sbatch refused the job array; its highest index, %u, must be below "
			"the cluster's MaxArraySize, so ask for fewer shards",
			highest);
	return error_set(err, EINVAL,
			 "sbatch refused the job array: the cluster's MaxArraySize is %u, which "
			 "allows at most %u shards",
			 (unsigned)size, (unsigned)MAX(size, 1) - 1);
}

/* A site's wrapper may print more than the line ID or ID;CLUSTER, or ignore --parsable. */
static struct slice find_job(struct slice text)
{
	struct slice job = { 0 };
	uint64_t id;

	for (struct slice line; slice_next(&text, '\n', &line);) {
		line = slice_trim(line);
		slice_skip(&line, S("Submitted batch job "));

		struct slice rest = line;

		if (slice_take_u64(&rest, &id) && (!rest.len || *rest.ptr == ';'))
			job = line;
	}
	return job;
}

static int record_job(struct layout *d, struct slice job, struct error *err)
{
	if (!job.len)
		return error_set(err, EPROTO,
				 "sbatch gave no job id; see squeue before running again");
	vec_each(shard, &d->shards) {
		if (shard->stage != STAGE_OPEN)
			continue;
		*shard = (struct shard){ shard->number, STAGE_WAITING };
		snprintf(shard->job, sizeof(shard->job), "%.*s", FMT(job));
	}
	return layout_save_jobs(d, err);
}

int queue_submit(struct layout *d, const struct sbatch_options *options,
		 const word_list *ingest_words, struct error *err)
{
	AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *script = xprintf("%s/.slurm/task.sh", d->real);
	AUTO_FREE word_list words = { 0 };
	AUTO_CHILD sbatch = { 0 };
	AUTO_BUF array = { 0 };

	if (!program)
		return error_set(err, errno, "cannot find this program: %s", strerror(errno));
	TRY(save_file(script, slice_of(task_script), err));
	buf_adds(&array, "--array=");

	uint32_t highest = print_open_indexes(&array, d);

	buf_adds(&array, options->throttle ? options->throttle : "");
	vec_push(&words, "sbatch");
	vec_push(&words, "--parsable");
	vec_push(&words, buf_string(&array));
	vec_each(word, &options->words)
		vec_push(&words, *word);
	vec_push(&words, script);
	vec_push(&words, program);
	vec_push(&words, d->real);
	vec_push(&words, d->stamp.text);
	vec_each(word, ingest_words)
		vec_push(&words, *word);
	vec_push(&words, NULL);
	TRY(child_run(words.at, "SBATCH_WAIT=", &sbatch, err));
	for (struct slice rest = buf_slice(&sbatch.said), line; slice_next(&rest, '\n', &line);)
		complain("%.*s", FMT(line));
	return sbatch.succeeded ? record_job(d, find_job(buf_slice(&sbatch.out)), err)
				: refused(&sbatch, highest, err);
}

/* Gives the id, and leaves the cluster's name or nothing in `cluster`. */
static struct slice job_of(const struct shard *shard, struct slice *cluster)
{
	struct slice id;

	*cluster = slice_of(shard->job);
	slice_cut(cluster, ';', &id);
	return id;
}

struct label task_id(const struct shard *shard)
{
	struct slice cluster;
	struct slice id = job_of(shard, &cluster);
	struct label label;

	snprintf(label.text, sizeof(label.text), "%.*s_%u", FMT(id), shard->number);
	return label;
}

static bool is_first_of_job(const struct layout *d, const struct shard *shard)
{
	for (const struct shard *other = d->shards.at; other < shard; other++)
		if (shard_is_queued(other) && !strcmp(other->job, shard->job))
			return false;
	return shard_is_queued(shard);
}

void queue_cancel_command(struct buf *out, const struct layout *d)
{
	const char *before = "";

	vec_each(shard, &d->shards) {
		struct slice cluster;
		struct slice id = job_of(shard, &cluster);

		if (!is_first_of_job(d, shard))
			continue;
		buf_printf(out, "%sscancel %.*s%s%.*s", before, FMT(id), cluster.len ? " -M " : "",
			   FMT(cluster));
		before = "; ";
	}
}

/* A state that is not known here counts as alive, so that nothing is submitted twice. */
static enum shard_stage stage_of(const struct shard *shard)
{
	static const char *const ends[] = { "",       "BOOT_FAIL", "CANCELLED",     "DEADLINE",
					    "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED",
					    "TIMEOUT" };

	for (size_t i = 0; i < COUNT_OF(ends); i++)
		if (!strcmp(shard->state, ends[i]))
			return STAGE_FAILED;
	return strcmp(shard->state, "PENDING") ? STAGE_RUNNING : STAGE_WAITING;
}

static bool has_exited(const struct layout *d, const struct shard *shard)
{
	AUTO_FREE char *path = shard_file(d, shard, ".exit");

	return !access(path, F_OK);
}

static void judge(const struct layout *d, struct shard *shard)
{
	shard->stage = stage_of(shard);
	if (strcmp(shard->state, "COMPLETED") != 0)
		return;
	if (!shard->completed_ms)
		shard->completed_ms = clock_ms();
	if (has_exited(d, shard) || clock_ms() - shard->completed_ms > VISIBLE_MS)
		shard->stage = STAGE_FAILED; /* unless it is then found sealed */
}

static void read_states(struct layout *d, const char *job, struct slice rows)
{
	vec_each(shard, &d->shards)
		if (!strcmp(shard->job, job))
			*shard->state = *shard->reason = 0;
	for (struct slice row, field; slice_next(&rows, '\n', &row);) {
		uint64_t number;

		if (!slice_cut(&row, '|', &field) || !slice_to_u64(field, &number) || !number ||
		    number > d->shards.len || strcmp(d->shards.at[number - 1].job, job) != 0)
			continue;

		struct shard *shard = &d->shards.at[number - 1];

		slice_cut(&row, '|', &field);
		snprintf(shard->state, sizeof(shard->state), "%.*s", FMT(field));
		if (!slice_eq(row, S("None")))
			snprintf(shard->reason, sizeof(shard->reason), "%.*s", FMT(row));
	}
	vec_each(shard, &d->shards)
		if (shard_is_queued(shard) && !strcmp(shard->job, job))
			judge(d, shard);
}

/*
 * Asks squeue about the shard's array, without the SQUEUE_ variables, which would filter its
 * answer. It calls a job that ended minutes ago "invalid".
 */
static int ask(struct layout *d, const struct shard *shard, struct error *err)
{
	struct slice cluster;
	AUTO_FREE char *id = slice_dup(job_of(shard, &cluster));
	const char *words[] = { "squeue",
				"--noheader",
				"--all",
				"--array",
				"--states=all",
				"--format=%K|%T|%r",
				"--jobs",
				id,
				cluster.len ? "--clusters" : NULL,
				cluster.ptr,
				NULL };
	AUTO_CHILD squeue = { 0 };

	TRY(child_run(words, "SQUEUE_", &squeue, err));

	struct slice said = slice_trim(buf_slice(&squeue.said));

	if (!squeue.succeeded && !slice_find(said, S("Invalid job id")))
		return error_set(err, EAGAIN, "squeue failed: %.*s", FMT(said));
	read_states(d, shard->job, buf_slice(&squeue.out));
	return 0;
}

int queue_refresh(struct layout *d, struct error *err)
{
	AUTO_FREE VEC(const struct shard *) firsts = { 0 };
	int status = 0;
	bool is_unknown = false;

	layout_find_sealed(d);
	vec_each(shard, &d->shards)
		if (is_first_of_job(d, shard))
			vec_push(&firsts, shard);
	for (size_t i = 0; i < firsts.len && !status; i++)
		status = ask(d, firsts.at[i], err);
	/*
	 * Without squeue, a task that has exited counts as failed. With it that is left to Slurm,
	 * which may requeue the task.
	 */
	vec_each(shard, &d->shards)
		if (status == -ENOENT && shard_is_queued(shard) && has_exited(d, shard))
			shard->stage = STAGE_FAILED;
	layout_find_sealed(d);
	vec_each(shard, &d->shards)
		is_unknown |= shard_is_queued(shard);
	return is_unknown ? status : 0;
}
