/* A run's kernels or regions (metrics/hotspots.h), as a table and as a roofline. */
#pragma once

#include "fs/node.h"

extern const struct node_type run_hotspots_file, run_roofline_file;
