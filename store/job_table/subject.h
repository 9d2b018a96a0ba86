/* The values that a job has for each of the keys that choose jobs. */
#pragma once

#include "job_table/page.h"
#include "query/filter.h"

/* For any subject but time. */
enum job_column subject_column(enum subject subject);

/*
 * A column of texts, states or causes has a code in each row. column_codes() says how many codes
 * there are, and code_text() what one stands for, which is empty if that is not known. Only a
 * column of texts needs `rows`.
 */
size_t column_codes(const struct job_rows *rows, enum job_column column);
struct slice code_text(const struct job_rows *rows, enum job_column column, int64_t code);
