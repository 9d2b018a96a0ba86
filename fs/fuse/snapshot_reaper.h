/* A thread that makes an idle daemon let go of old snapshots, and so of a compacted store's file.
 */
#pragma once

#include "fs/fuse/inodes.h"

struct reaper;

/* NULL if there is no thread to be had. */
struct reaper *reaper_start(struct tree *tree, struct inodes *inodes);
void reaper_stop(struct reaper *s);
DEFINE_AUTO(struct reaper, reaper_stop);
