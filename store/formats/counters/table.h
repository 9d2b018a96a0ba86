#pragma once

#include "formats/reader.h"

/* CSV and TSV: a header, then one sample a row and one metric or label a column. */
extern const struct reader table_reader;
