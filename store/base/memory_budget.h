/* Lets threads take turns at work that needs much memory, so that they do not all peak at once. */
#pragma once

#include <stddef.h>

/* Until this is called there is no limit. */
void memory_budget_set(size_t bytes);

/*
 * Waits until that many bytes of the budget are free. A request for more than the whole budget
 * waits until nobody else holds any. A thread must give its bytes back before it takes more, or
 * waits for another thread.
 */
void memory_budget_take(size_t bytes);
void memory_budget_give_back(size_t bytes);
