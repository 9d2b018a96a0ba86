/* The options that `mount -o` takes: its own, those of fstab, and those that go on to libfuse. */
#pragma once

#include "base/buf.h"
#include "fs/fuse/server.h"
#include "tools/command.h"

/*
 * Applies each -o of the call to `server`, whose options for libfuse then lie in `fuse`. Gives
 * EXIT_USAGE after a complaint.
 */
int mount_options_parse(const struct call *call, struct server_options *server, struct buf *fuse);

/* The name of mount's own option number i, or NULL past the last. */
const char *mount_option_name(size_t i, bool *has_value);

void mount_options_print_help(void);
