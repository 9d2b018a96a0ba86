/* The parts of a file's path. */
#pragma once

#include "base/slice.h"

/* What follows the last slash, or the whole path if it has none. */
struct slice base_name(struct slice path);
/* What precedes the base name, with the last slash. It is empty if the path has no slash. */
struct slice directory_part(struct slice path);
