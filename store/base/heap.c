#include "base/heap.h"

void heap_push(struct heap *heap, void *item)
{
	size_t at = heap->items.len;

	vec_push(&heap->items, item);
	for (; at && heap->before(item, heap->items.at[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items.at[at] = heap->items.at[(at - 1) / 2];
	heap->items.at[at] = item;
}

void heap_top_changed(struct heap *heap)
{
	void **items = heap->items.at;
	void *item = items[0];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->items.len; at = child) {
		if (child + 1 < heap->items.len && heap->before(items[child + 1], items[child]))
			child++;
		if (!heap->before(items[child], item))
			break;
		items[at] = items[child];
	}
	items[at] = item;
}

void *heap_pop(struct heap *heap)
{
	void *top = heap->items.at[0];

	heap->items.at[0] = heap->items.at[--heap->items.len];
	heap_top_changed(heap);
	return top;
}
