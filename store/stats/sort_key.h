/* Keys for base/sorter.h, whose bytes sort as the things that they stand for. */
#pragma once

#include "base/decimal.h"

/* Equal numbers, such as 1.5 and 1.50, give equal keys. No key is the start of another. */
void put_number_key(struct buf *key, struct number n);

/*
 * The order in which people expect names: those that are numbers by their value, then the others
 * with n2 before n10, and last the empty one. Only equal names give equal keys.
 */
void put_name_key(struct buf *key, struct slice name);
