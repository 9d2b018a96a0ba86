/* What the fuzzing targets share. A target is a function and a row in targets.c. */
#pragma once

#include "base/buf.h"
#include "fs/tree.h"
#include "ingest/ingest.h"

struct fuzz_target {
	const char *name;
	void (*run)(struct slice input); /* aborts on a fault */
	const char *seeds;               /* its directory under seeds/ */
};

/* Ends with a row of zeros. */
extern const struct fuzz_target fuzz_targets[];

void fuzz_archive(struct slice input);
void fuzz_fields(struct slice input);
void fuzz_index(struct slice input);
void fuzz_ingest(struct slice input);
void fuzz_path(struct slice input);
void fuzz_reader(struct slice input);
void fuzz_segment(struct slice input);
void fuzz_output(struct slice input);
void fuzz_templates(struct slice input);
void fuzz_vocabulary(struct slice input);

/* Set in a replay: where a target would pick one of several ways by the input, it takes all. */
extern bool fuzz_every_way;

_Noreturn void fuzz_fail(const char *file, int line, const char *what);
#define require(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
/* Fails with the text of `fuzz_error` if the call does. */
#define must(call) ((call) < 0 ? fuzz_fail(__FILE__, __LINE__, fuzz_error.text) : (void)0)
extern struct error fuzz_error;

/* A copy with exactly `slack` zeros after it, so that ASan sees a read beyond. Free it. */
char *fuzz_copy(struct slice text, size_t slack);
/* Reads every byte, for ASan to judge. */
void fuzz_touch(struct slice text);

/* The path of an empty directory, the same for the same name, which is removed at exit. Free it. */
char *fuzz_directory(const char *name);
void fuzz_write(const char *path, struct slice content);

/*
 * A file to read. Its input may start with a line of options, each after a tab, as in
 * "#!\tformat=csv-log\tname=slurm-3.out\tcolumns=time,host\twindow=2".
 */
struct fuzz_file {
	struct slice text;
	struct read_options options;
	const char *name;
	size_t window; /* lines to offer at a time; 0 for all */
	char *memory;
};

/* False if the command would refuse these options. Release it in either case. */
bool fuzz_file_parse(struct slice input, struct fuzz_file *file);
void fuzz_file_release(struct fuzz_file *file);

/* Ingests one path, and gives whether it was one file and was stored whole. */
bool fuzz_store_add(const char *store, const char *path, const struct ingest_options *options);
/* Makes a small store of the examples, with a learned language, and gives its path. Free it. */
char *fuzz_store_of_examples(const char *name);

/*
 * Reads a file, link or listing to its end, and checks its size and a read from its middle. Bytes,
 * or names each ended by LF, replace `out`. Gives its kind, or a failure in `fuzz_error`.
 */
int fuzz_view(struct tree *tree, struct slice path, struct buf *out);
/* Reads what is listed under `path`, down to `depth`, and gives the first -EIO or else 0. */
int fuzz_walk(struct tree *tree, const char *path, int depth);
