/* Queries for the lines that may have a field, by their tokens. Each is NULL if any line may. */
#pragma once

#include "query/query.h"

/* They do not hold for lines whose file gives them a layout (file_layout.h). */
struct query *candidates_for_name(struct slice name);
struct query *candidates_for_value(struct slice name, struct slice value);
