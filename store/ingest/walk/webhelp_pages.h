/* The list of pages that belongs to a manual's index, and lies beside it. */
#pragma once

/* Its path, which the caller frees; NULL if there is none, or `path` is no such index. */
char *webhelp_pages_of(const char *path);
