#pragma once

#include "query/query.h"

/* Lines whose number within their source is from `first` to `last`. */
struct query *query_line_numbers(uint64_t first, uint64_t last);
