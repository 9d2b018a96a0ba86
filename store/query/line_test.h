/* For queries that must look at whole lines. */
#pragma once

#include "query/query.h"

/* 1 if a line of the scan's segment matches. Its text lacks the LF. */
typedef int line_test(void *context, struct scan *scan, uint32_t line, struct slice text,
		      struct error *err);

/* As a query's keep(), by a test of each line. Can be cancelled. */
int keep_lines(line_test *test, void *context, struct scan *scan, struct lineset *set,
	       struct error *err);

/* Its context is a `struct matcher`. */
line_test test_matcher;
