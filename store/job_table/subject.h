/* The values that a job has for each of the keys that choose jobs. */
#pragma once

#include "job_table/page.h"
#include "query/filter.h"

/* For any subject but time. */
enum job_column subject_column(enum subject subject);

/*
 * A column of texts, states or causes has a code in each row, which is below the first of these
 * and stands for the second. The text is empty if it is not known. Only texts need `rows`.
 */
size_t column_codes(const struct job_rows *rows, enum job_column column);
struct slice code_text(const struct job_rows *rows, enum job_column column, int64_t code);
