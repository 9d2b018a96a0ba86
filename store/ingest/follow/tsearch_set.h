/* Borrowed items in order, by the C library's trees. A null pointer is an empty tree. */
#pragma once

#include <stdlib.h>

/* The item that compares equal to the key, or NULL. */
void *set_find(void *const *tree, const void *key, comparison_fn_t compare);
void set_add(void **tree, const void *item, comparison_fn_t compare);
void set_remove(void **tree, const void *item, comparison_fn_t compare);
/* The tree must not change meanwhile. */
void set_each(const void *tree, void (*visit)(void *item, void *context), void *context);
