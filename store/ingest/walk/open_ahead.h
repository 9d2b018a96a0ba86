/*
 * Opens the files that a walk will soon come to, on other threads, and has the visitor prepare for
 * them there. With many small files, that is most of the work. The walk still visits them in order.
 */
#pragma once

#include "ingest/walk/opened_file.h"

struct open_ahead *open_ahead_new(const struct listing *l, const struct input_visitor *visitor);
/* Closes what is still open. */
void open_ahead_free(struct open_ahead *a);
DEFINE_AUTO(struct open_ahead, open_ahead_free);

/*
 * Gives the listing's next entry, opened, or else closed for the caller to open. The caller closes
 * it. Up to `reach` of the entries after it may be opened meanwhile.
 */
struct opened_file *open_ahead_next(struct open_ahead *a, size_t reach);
