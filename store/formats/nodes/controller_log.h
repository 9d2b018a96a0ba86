/* Finds the messages in which slurmctld takes nodes out of service and puts them back. */
#pragma once

#include "formats/reader.h"

/* Emits the report of a message, which is a line without its time and any syslog tag. */
void controller_log_read(struct slice message, int64_t time, struct sink *sink);
