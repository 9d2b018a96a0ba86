/* metrics/choice.h reads the values. */
#include "fs/views/keys/key.h"

const struct key label_key = {
	.name = "label",
	.example = "build=old",
	.summary = "NAME=VALUE, NAME=A..B for numbers, or NAME for any value",
	.chooses = CHOOSES_VALUES,
	.subject = SUBJECT_LABEL,
};
