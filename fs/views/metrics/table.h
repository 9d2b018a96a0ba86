/* by-run/RUN/table.tsv and per-cycle.tsv */
#pragma once

#include "fs/node.h"

extern const struct node_type run_table_file, run_per_cycle_file;
