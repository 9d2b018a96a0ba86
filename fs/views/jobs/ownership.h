/* The owner() and allows() of a job's directory. They keep their answers in the store's cache. */
#pragma once

#include "fs/node.h"

int job_dir_owner(const struct node *dir, uint32_t *out, struct error *err);
int job_dir_allows(const struct node *dir, enum access access, struct error *err);
