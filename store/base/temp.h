/* Temporary files, which go in $TMPDIR. */
#pragma once

#include "base/error.h"

const char *temp_directory(void);
/* A path there that ends in XXXXXX, for mkdtemp(). The caller frees it. */
char *temp_template(void);
/* Opens an unlinked file there, or gives -1 and sets errno. */
int temp_file(void);

void temp_report(struct error *err);
/* Describes errno as the failure of a temporary file, and gives -errno. */
#define temp_failed(err) (temp_report(err), error_negative((err)->code))
