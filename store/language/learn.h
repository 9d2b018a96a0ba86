/* Trains a language on a selection. */
#pragma once

#include "db/catalog/learned.h"
#include "query/selection.h"
#include "text/wordpiece/vocabulary.h"

#define DEFAULT_PIECES 8192

/* A vocabulary of at most `size` pieces for the selection's messages. Can be cancelled. */
int learn_vocabulary(const struct selection *selection, size_t size, struct vocabulary **out,
		     struct error *err);
/* Reads a vocab.txt, which may be a pipe. */
int learn_vocabulary_file(const char *path, struct vocabulary **out, struct error *err);

/* Trains the model of normal lines, and fills in the record's parts and counts. */
int learn_record(const struct selection *selection, const struct vocabulary *vocabulary,
		 struct learned *record, struct error *err);
