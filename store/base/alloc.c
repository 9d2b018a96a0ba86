#include "base/alloc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/slice.h"

static _Thread_local size_t allocated;

size_t bytes_allocated(void)
{
	return allocated;
}

void out_of_memory(void)
{
	fputs("tallyfs: out of memory; raise the limit (ulimit -v), or use fewer --threads or a "
	      "smaller cache\n",
	      stderr);
	_exit(1);
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xmalloc(size_t size)
{
	allocated += size;
	return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	allocated += count * size;
	return checked(calloc(count ? count : 1, size));
}

void *xrealloc(void *old, size_t count, size_t size)
{
	allocated += count * size - MIN(count * size, malloc_usable_size(old));
	return checked(reallocarray(old, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xconcat(const char *first, const char *second)
{
	return slice_concat(slice_of(first), slice_of(second));
}

char *xprintf(const char *fmt, ...)
{
	char *text;
	va_list args;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		out_of_memory();
	va_end(args);
	return text;
}

void free_p(void *pointer)
{
	void *memory;

	memcpy(&memory, pointer, sizeof(memory));
	free(memory);
}

void *vec_grow(void *at, size_t *cap, size_t need, size_t size)
{
	*cap = MAX(need, *cap + *cap / 2 + 8);
	return xrealloc(at, *cap, size);
}
