/* The files at the top of the tree. */
#pragma once

#include "fs/node.h"

extern const struct node_type readme_type, status_type;
