/* The reader for --line-regex. */
#pragma once

#include "base/error.h"

/* -EINVAL unless the pattern compiles and has one of the groups time, host, level and message. */
int line_regex_check(const char *pattern, struct error *err);
