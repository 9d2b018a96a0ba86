/*
 * store/ingest/source takes one input into the store, and stores each of its lines once.
 * ingest_file.c has the steps from top to bottom. candidates.h looks up the stored files that the
 * input may be, likeness.h weighs each, and resume.h compares their text. succession.h chooses the
 * source of a new file. target.h and bind.h then tie a feed to the right file of the right source.
 * If the input is new, ../overlap finds the lines that the store has all the same.
 */
#pragma once

#include "ingest/source/resume.h"

/*
 * Stores what the store lacks of an input. A fault of the input is reported, and also left in
 * `problem`.
 */
int file_store(struct session *s, struct input *in, struct bookmark *mark, struct error *problem);
/* A visitor's is_stored(): gives 1, and counts the file, if file_store() would change nothing. */
int file_is_stored(struct session *s, struct input *in);
/* Stores an input that is only `mark->held`, unless a copy of the lost file has given more. */
int file_store_held(struct session *s, struct input *in, struct bookmark *mark);

/*
 * On any thread: gives the feed that the input will need if it is new, with its readers chosen and
 * without a target; or NULL. file_store() finds it in in->prepared.
 */
struct feed *file_prepare(const struct session *s, struct input *in);
