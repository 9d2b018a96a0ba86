/* A thread that makes an idle daemon let go of old snapshots, and so of a compacted store's file.
 */
#pragma once

#include "fs/fuse/inodes.h"

struct sweeper;

/* NULL if there is no thread to be had. */
struct sweeper *sweeper_start(struct tree *tree, struct inodes *inodes);
void sweeper_stop(struct sweeper *s);
DEFINE_AUTO(struct sweeper, sweeper_stop);
