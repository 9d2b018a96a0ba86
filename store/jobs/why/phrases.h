/* What signals, exit codes and schedulers' reasons mean, in words for a sentence. */
#pragma once

#include "base/slice.h"
#include "base/units.h"

/* These give NULL for what they do not know. */
const char *signal_phrase(int64_t signal);
const char *exit_code_phrase(int64_t code);
const char *reason_phrase(struct slice reason);

/* In the powers of 1024 that memory is asked for in: 20 MiB. */
struct label memory_label(int64_t bytes);
