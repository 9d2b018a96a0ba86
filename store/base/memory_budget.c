#include "base/memory_budget.h"

#include <pthread.h>
#include <stdint.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t freed = PTHREAD_COND_INITIALIZER;
static size_t budget = SIZE_MAX, taken;

void memory_budget_set(size_t bytes)
{
	pthread_mutex_lock(&lock);
	budget = bytes;
	pthread_mutex_unlock(&lock);
}

void memory_budget_take(size_t bytes)
{
	pthread_mutex_lock(&lock);
	while (taken && taken + bytes > budget)
		pthread_cond_wait(&freed, &lock);
	taken += bytes;
	pthread_mutex_unlock(&lock);
}

void memory_budget_give_back(size_t bytes)
{
	pthread_mutex_lock(&lock);
	taken -= bytes;
	pthread_cond_broadcast(&freed);
	pthread_mutex_unlock(&lock);
}
