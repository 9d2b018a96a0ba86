#pragma once

#include "query/query.h"

struct query *query_template(uint32_t id);
