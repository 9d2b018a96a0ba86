#include "job_table/subject.h"

#include "jobs/why/cause.h"

enum job_column subject_column(enum subject subject)
{
	static const enum job_column columns[] = {
		[SUBJECT_HOST] = TABLE_NODES,      [SUBJECT_USER] = TABLE_USER,
		[SUBJECT_ACCOUNT] = TABLE_ACCOUNT, [SUBJECT_PARTITION] = TABLE_PARTITION,
		[SUBJECT_QOS] = TABLE_QOS,         [SUBJECT_CLUSTER] = TABLE_CLUSTER,
		[SUBJECT_NAME] = TABLE_NAME,       [SUBJECT_STATE] = TABLE_STATE,
		[SUBJECT_CAUSE] = TABLE_CAUSE,
	};

	return columns[subject];
}

size_t column_codes(const struct job_rows *rows, enum job_column column)
{
	if (column < TABLE_TEXTS)
		return rows->dictionaries[column].texts.len;
	return column == TABLE_STATE ? STATE_COUNT : CAUSE_COUNT;
}

struct slice code_text(const struct job_rows *rows, enum job_column column, int64_t code)
{
	if (column < TABLE_TEXTS)
		return rows->dictionaries[column].texts.at[code];
	return slice_of(column == TABLE_STATE ? state_name((enum job_state)code)
					      : cause_name((enum cause)code));
}
