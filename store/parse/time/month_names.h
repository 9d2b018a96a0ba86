/* Months in other languages than English, as journalctl and date write them under a locale. */
#pragma once

#include "base/slice.h"

/*
 * Takes a month as glibc abbreviates it, with its dot, if a day and a number follow.
 * Returns it from 1, or 0.
 */
int month_take_foreign(struct slice *in);
/* Whether such a name is as likely a program's word before a number, as in `gen 12 00:03:23`. */
bool month_is_also_word(struct slice name);
