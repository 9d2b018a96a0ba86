/*
 * A large file whose size can be worked out far more quickly than its bytes, so that `ls -l` need
 * not wait for those. It is rendered when it is first read.
 */
#pragma once

#include "fs/node.h"

/* For open(): `mark` has the size that the node's render() gives, and a digest of its inputs. */
struct content *measured_content(const struct node *node, struct mark mark);
