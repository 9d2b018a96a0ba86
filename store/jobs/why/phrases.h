/* What signals, exit codes and schedulers' reasons mean, in words for a sentence. */
#pragma once

#include "base/units.h"
#include "jobs/why/cause.h"

/* These give NULL for what they do not know. */
const char *signal_phrase(int64_t signal);
const char *exit_code_phrase(int64_t code);
const char *reason_phrase(struct slice reason);

/* These give CAUSE_UNKNOWN for what they do not know. */
enum cause signal_cause(int64_t signal);
enum cause exit_code_cause(int64_t code);
enum cause reason_cause(struct slice reason);

/* In the powers of 1024 that memory is asked for in: 20 MiB. */
struct label memory_label(int64_t bytes);
