/* The keys that choose jobs by one text of their records. */
#include "fs/views/keys/key.h"

#define TEXT_KEY(key, sample, about) \
	{ \
		.name = (key), .example = (sample), .access = ACCESS_RECORD, \
		.chooses = CHOOSES_JOBS, .subject = (about) \
	}

const struct key account_key = TEXT_KEY("account", "proj1", SUBJECT_ACCOUNT);
const struct key partition_key = TEXT_KEY("partition", "gpu", SUBJECT_PARTITION);
const struct key qos_key = TEXT_KEY("qos", "normal", SUBJECT_QOS);
const struct key cluster_key = TEXT_KEY("cluster", "alpha", SUBJECT_CLUSTER);
const struct key name_key = TEXT_KEY("name", "train", SUBJECT_NAME);
