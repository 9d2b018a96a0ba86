/* What every Check suite shares. A suite is one file that defines unit_add(). */
#pragma once

#include <check.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"

void unit_add(TCase *tests);

/* A number below `bound`, from a sequence that is the same in every run of a test. */
uint64_t unit_random(uint64_t bound);

/* An empty directory of this test's own, removed when the suite ends. */
const char *unit_directory(void);

void unit_assert_text(struct slice actual, struct slice expected, const char *file, int line);
#define assert_text(actual, expected) unit_assert_text(actual, expected, __FILE__, __LINE__)

/* Fails the test with the text of `err` if the call does. */
#define must(call) ((call) < 0 ? ck_abort_msg("%s", err.text) : (void)0)
