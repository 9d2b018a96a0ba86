/*
 * The paths of jobs' outputs, as a record gives them and as the files have them. A file whose name
 * is no scheduler's default cannot tell by itself whose it is, so ingest stores only guesses:
 * claims of RANK_GUESS, which jobs/own_files.c checks against the job's records.
 *
 * - For each id in its name, a file has a guess in FACT_JOB under that job's key.
 * - For a name without the id, such as train.log, FACT_JOB_PATH has a guess under the file's path,
 *   and a claim under the path that each record names.
 *
 * A key of FACT_JOB_PATH is PATH_OF_FILE or PATH_OF_RECORD and then a hash of each of the path's
 * names, the last one first. So the files that end in some names have keys with one prefix,
 * wherever their filesystem is mounted. A record's key goes on with zeros in place of a hash, its
 * start in seconds and its job's key.
 *
 * The table also has the paths of cgroups, in which a SLUID (sluid.h) stands for the job. A line
 * that gives only that has a claim under SLUID_OF_LINE and the SLUID. One that gives the id too has
 * an empty claim under SLUID_OF_JOB, the SLUID and the job's key.
 */
#pragma once

#include "facts/job/claim.h"

/* A number in a file's name, or two of them as an array's task. */
struct name_id {
	struct job_id id;
	struct slice text;
};

enum { MOST_NAME_IDS = 12 };

struct name_ids {
	size_t count;
	struct name_id at[MOST_NAME_IDS];
};

/* `train-7_2.log` gives 7, 7_2 and 2. Dates and the numbers of rotations give none. */
void name_ids_find(struct slice name, struct name_ids *out);
/* Whether an id that was found in a name is this job's id or raw id. */
bool name_id_means(const struct name_id *found, const struct job_id *id, uint64_t raw_id);

/* What the fields of a path stand for. */
struct output_fields {
	const struct job_facts *facts;
	struct job_id id;
	uint64_t raw_id; /* of a part, or 0 */
	uint64_t restarts;
};

/*
 * Sets `out` to the path that JOB_STDOUT or JOB_STDERR stands for, with Slurm's or LSF's % fields
 * filled in. False if there is none, or a field is not known.
 */
bool output_path_expand(const struct output_fields *job, enum job_text which, struct buf *out);

/*
 * The first byte of a key in FACT_JOB_PATH. Nearly every job looks for SLUID_OF_LINE, and few
 * segments have it. It sorts first, so a segment's least key rules it out.
 */
enum path_side {
	SLUID_OF_LINE = 'c',
	PATH_OF_FILE = 'f',
	SLUID_OF_JOB = 'j',
	PATH_OF_RECORD = 'r'
};
enum { PATH_HASH_BYTES = 4, PATH_START_BYTES = 4 };

/* Sets `key` to the side and the SLUID. */
void sluid_key(struct buf *key, enum path_side side, int64_t sluid);
/* Appends the hashes of the path's names, the last one first. */
void path_hashes(struct buf *out, struct slice path);

/* An output that a record names, and whose name lacks the job's id. */
struct named_output {
	struct buf path;
	struct slice tail; /* the end of it that is the same under any mount point */
	int64_t start;     /* in seconds, from when the job wrote to it; 0 if that is not known */
};

static inline void named_output_release(struct named_output *named)
{
	buf_release(&named->path);
}

/* False if the record names no such output, or the job has not begun. */
bool named_output_of(const struct claim *record, enum job_text which, struct named_output *out);
/* Sets `key` to that of the record, as far as its start. */
void named_output_key(const struct named_output *named, struct buf *key);
