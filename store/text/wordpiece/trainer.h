/*
 * Learns a vocabulary from text. Only counts of words are kept, and once there are too many the
 * rarest are forgotten, so memory stays within some tens of MB. The same calls always give the same
 * vocabulary, and as long as nothing was forgotten they do so in any order. For one thread.
 */
#pragma once

#include "text/wordpiece/vocabulary.h"

/* The five special tokens and one character. */
#define TRAINER_MIN_PIECES 6

struct trainer;

struct trainer *trainer_new(void);
void trainer_free(struct trainer *trainer);
DEFINE_AUTO(struct trainer, trainer_free);
#define AUTO_TRAINER AUTO(trainer_free_p) struct trainer

/* Counts the words of `text`, a line or many, as if it had come `weight` times. */
void trainer_add(struct trainer *trainer, struct slice text, uint64_t weight);

/*
 * Makes a vocabulary of at most `size` pieces: [PAD] [UNK] [CLS] [SEP] [MASK], the characters, and
 * then longer pieces, of which little text gives few. All of ASCII is there, seen or not, unless
 * `size` is too small for the alphabet: then the commonest characters stay and words with others
 * are [UNK]. Very rare characters do not take the alphabet past half of `size`.
 * Gives -EINVAL for a size below TRAINER_MIN_PIECES or above VOCABULARY_MAX_PIECES.
 */
int trainer_finish(struct trainer *trainer, size_t size, struct vocabulary **out,
		   struct error *err);
