/* Where a store lies: its filesystem, the room there and its owner. */
#pragma once

#include "base/error.h"

/* Fails if the path, or the nearest directory above it that exists, is on a network filesystem. */
int filesystem_check_local(const char *path, struct error *err);

void filesystem_report(const char *store, int code, struct error *err);
/* Describes an errno from one of the store's files, with what to do about it, and gives -code. */
#define filesystem_failed(store, number, err) \
	(filesystem_report(store, number, err), error_negative((err)->code))

/* Why a write to a file of this size was cut short: EFBIG, ENOSPC, EDQUOT, or else EIO. */
int filesystem_short_write(const char *store, uint64_t size);
