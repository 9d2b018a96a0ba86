/* An object that each thread makes when it first needs it, and frees when it ends. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

/* Static, with the two functions set and the rest zero. */
struct per_thread {
	void *(*make)(void); /* NULL means that memory has run out */
	void (*release)(void *object);
	atomic_bool has_key;
	pthread_key_t key;
};

void *per_thread_get(struct per_thread *slot) __attribute__((returns_nonnull));
