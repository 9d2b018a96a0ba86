/* A thread that makes an idle daemon let go of old snapshots, and of a compacted store's file. */
#pragma once

#include "fs/fuse/inodes.h"

struct snapshot_reaper;

/* NULL if there is no thread to be had. */
struct snapshot_reaper *snapshot_reaper_start(struct tree *tree, struct inodes *inodes);
void snapshot_reaper_stop(struct snapshot_reaper *s);
DEFINE_AUTO(struct snapshot_reaper, snapshot_reaper_stop);
