#include "tools/slurm/task.h"

#include <stdio.h>

#include "base/zone.h"
#include "tools/slurm/files.h"
#include "tools/slurm/layout.h"
#include "tools/slurm/slurm.h"
#include "upkeep/seal.h"

enum { USUAL_MOST_THREADS = 16 };

/*
 * The shell cleans up, so that this happens even if the program is killed for its memory. It opens
 * the log too, as sbatch would expand a % in the path. The stamp stops a task whose shard has
 * been planned anew, as when the directory was removed while the task was queued. A trial store
 * tells which place will do, as $TMPDIR is often on the shared filesystem.
 */
const char task_script[] =
	"#!/bin/sh\n"
	"#SBATCH --job-name=tallyfs\n"
	"#SBATCH --nodes=1\n"
	"#SBATCH --output=/dev/null\n"
	"program=$1 dir=$2 stamp=$3\n"
	"shift 3\n"
	"name=$(printf shard-%04d \"$SLURM_ARRAY_TASK_ID\")\n"
	"own=$dir/.slurm/$name\n"
	"is_wanted() { [ \"$(cat \"$own.stamp\")\" = \"$stamp\" ]; }\n"
	"is_wanted || exit 1\n"
	"[ ! -e \"$dir/$name\" ] || exit 0\n"
	"exec >\"$own.log\" 2>&1\n"
	"rm -rf \"$own.exit\" \"$own\".part.*\n"
	"work= part= child=\n"
	"finish() {\n"
	"\tstatus=$?\n"
	"\ttrap '' HUP INT TERM\n"
	"\t[ -z \"$child\" ] || { kill -KILL \"$child\"; wait \"$child\"; } 2>/dev/null\n"
	"\trm -rf ${work:+\"$work\"} ${part:+\"$part\"}\n"
	"\tis_wanted && echo \"$status\" >\"$own.exit\"\n"
	"\texit \"$status\"\n"
	"}\n"
	"trap finish EXIT\n"
	"trap 'echo \"the task was told to stop\"; exit 143' HUP INT TERM\n"
	"for place in \"$SLURM_TMPDIR\" \"$TMPDIR\" /tmp; do\n"
	"\t[ -d \"$place\" ] && work=$(mktemp -d \"$place/tallyfs.XXXXXX\") || continue\n"
	"\twhy=$(\"$program\" ingest -- \"$work/trial\" \"$own.stamp\" 2>&1) && break\n"
	"\tprintf 'cannot build in %s: %s\\n' \"$place\" \"${why##*tallyfs: }\"\n"
	"\trm -rf \"$work\"\n"
	"\twork=\n"
	"done\n"
	"[ -n \"$work\" ] && part=$(mktemp -d \"$own.part.XXXXXX\") || exit 1\n"
	"TMPDIR=$work \"$program\" ingest \"$@\" --slurm-task=\"$own\" -- \"$work/store\" "
	"\"$part/$name\" &\n"
	"child=$!\n"
	"wait \"$child\"\n"
	"status=$? child=\n"
	"[ \"$status\" -le 128 ] || echo \"killed by signal $((status - 128))\"\n"
	"[ \"$status\" -eq 0 ] || exit \"$status\"\n"
	"rm -rf \"$work\"\n"
	"is_wanted && cat \"$part/.$name.id\" >>\"$dir/.$name.id\" &&\n"
	"\tmv -T \"$part/$name\" \"$dir/$name\"\n";

int totals_load(const char *path, struct totals *out, struct error *err)
{
	uint64_t *const fields[] = { &out->lines, &out->bytes, &out->files, &out->warnings,
				     &out->failures };
	AUTO_BUF text = { 0 };

	TRY(load_file(path, &text, err));

	struct slice rest = slice_trim(buf_slice(&text));
	struct slice field;

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (!slice_next(&rest, ' ', &field) || !slice_to_u64(field, fields[i]))
			return error_set(err, EBADMSG, "%s: damaged", path);
	return 0;
}

static int totals_save(const char *stem, const struct ingest_report *r, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s.totals", stem);
	AUTO_FREE char *text =
		xprintf("%ju %ju %ju %ju %ju\n", (uintmax_t)r->lines, (uintmax_t)r->bytes,
			(uintmax_t)r->files_added, (uintmax_t)r->warnings, (uintmax_t)r->failures);

	return save_file(path, slice_of(text), err);
}

/* Not every cluster binds a task to its CPUs. Gives 0 if Slurm does not say. */
static unsigned allotted_threads(void)
{
	const char *asked = getenv("SLURM_CPUS_PER_TASK");
	const char *given = getenv("SLURM_CPUS_ON_NODE");
	uint64_t count;

	if (asked && slice_to_u64(slice_of(asked), &count))
		return (unsigned)MIN(count, INGEST_MOST_THREADS);
	if (given && slice_to_u64(slice_of(given), &count))
		return (unsigned)MIN(count, USUAL_MOST_THREADS);
	return 0;
}

static void say(void *context UNUSED, enum severity severity, const char *message)
{
	complain("%s%s", severity == SEVERITY_WARNING ? "warning: " : "", message);
}

/* The store shows times in the submitter's zone, as one made there would. */
static int fill(const char *path, struct shard_plan *plan, const struct ingest_options *options,
		struct ingest_report *report, struct error *err)
{
	AUTO(store_close_p) struct store *store = NULL;

	zone_use(plan->zone);
	TRY(store_open(path, &(struct store_options){ .write = true, .create = true }, &store,
		       err));
	return ingest_plan(store, plan, options, report, err);
}

static int build(const struct call *call, const struct ingest_options *options, struct error *err)
{
	const char *stem = call_flag(call, "slurm-task");
	AUTO_FREE char *path = xprintf("%s.plan", stem);
	AUTO_SHARD_PLAN plan = { 0 };
	struct ingest_report report = { .say = say };

	TRY(load_plan(path, &plan, err));
	TRY(fill(call->operands[0], &plan, options, &report, err));
	TRY(seal(call->operands[0], call->operands[1], err));
	return totals_save(stem, &report, err);
}

int slurm_task(const struct call *call, const struct ingest_options *options)
{
	struct ingest_options own = *options;
	const char *node = getenv("SLURMD_NODENAME");
	struct error err;

	if (!own.threads)
		own.threads = allotted_threads();
	printf("building on %s", node ? node : "this node");
	if (own.threads)
		printf(" with %u thread%s", own.threads, plural(own.threads));
	putchar('\n');
	fflush(stdout);
	return build(call, &own, &err) < 0 ? command_failed(&err) : EXIT_DONE;
}
