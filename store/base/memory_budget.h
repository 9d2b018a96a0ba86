/* Lets threads take turns at work that needs much memory, so that they do not all peak at once. */
#pragma once

#include <stddef.h>

/* Until this is called there is no limit. */
void memory_budget_set(size_t bytes);

/*
 * Waits until that many bytes of the process's ration are free; more than all of it, until nobody
 * else has any. A thread must not wait for another, or take again, before it gives them back.
 */
void memory_budget_take(size_t bytes);
void memory_budget_give_back(size_t bytes);
