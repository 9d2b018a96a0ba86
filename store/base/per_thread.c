#include "base/per_thread.h"

#include <stdbool.h>

#include "base/alloc.h"

static void make_key(struct per_thread *slot)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	if (!slot->has_key && pthread_key_create(&slot->key, slot->release))
		out_of_memory();
	slot->has_key = true;
	pthread_mutex_unlock(&lock);
}

void *per_thread_get(struct per_thread *slot)
{
	if (!slot->has_key)
		make_key(slot);

	void *object = pthread_getspecific(slot->key);

	if (!object) {
		object = slot->make();
		if (!object || pthread_setspecific(slot->key, object))
			out_of_memory();
	}
	return object;
}
