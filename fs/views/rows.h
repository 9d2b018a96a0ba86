/* Files with one row for each line of a selection. A format says how to write and measure a row. */
#pragma once

#include "fs/views/selection.h"

/* What one thread needs to write rows. */
struct row_writer {
	struct scan scan;
	const struct row_format *format;
	const struct lineset *set; /* under rows_open(): the selected lines of the scan's segment */
	const void *basis;         /* under rows_open_with(): its object */
	void *state;               /* the format's */
	struct buf scratch;
	uint32_t sizes[PAGE_LINES];
};

struct row_format {
	const char *name;
	/* Optional: a zeroed state of this size for each writer, and what releases its members. */
	size_t state_size;
	void (*release)(void *state);

	/* Appends the row for a line of the scan's segment. */
	int (*write)(struct row_writer *w, uint32_t line, struct buf *out, struct error *err);
	/* Optional: row_writer_measure() without reading any text. */
	int (*measure)(struct row_writer *w, const struct lineset *set, uint32_t page,
		       const uint32_t **sizes, struct error *err);
	bool verbatim; /* a row is its line, so the selection knows the sizes */
	/* For rows that name jobs, which a later batch may rename: adds the set's to a digest. */
	int (*mix_jobs)(struct row_writer *w, uint64_t *digest, struct error *err);
};

extern const struct row_format events_format;

struct row_writer *row_writer_new(const struct row_format *format, const struct snapshot *snapshot);
void row_writer_free(struct row_writer *w);
DEFINE_AUTO(struct row_writer, row_writer_free);

/* The sizes of the set's rows in one page, by line % PAGE_LINES, valid until the next call. */
int row_writer_measure(struct row_writer *w, const struct lineset *set, uint32_t page,
		       const uint32_t **sizes, struct error *err);

/* The rows of the node's selection in order of arrival, as a content that grows. */
int rows_open(const struct node *node, const struct row_format *format, struct content **out,
	      struct error *err);

/* What rows are read with beside their lines, such as a vocabulary. */
struct rows_basis {
	const void *object; /* shared; the content holds it */
	uint64_t digest;    /* of the object */
	size_t cost;        /* of the object */
};

/* The same for rows that another basis would change. Their file is replaced, and never grows. */
int rows_open_with(const struct node *node, const struct row_format *format,
		   struct rows_basis basis, struct content **out, struct error *err);
/* The selection of such a content, which holds it. */
const struct selection *rows_selection(const struct content *content);

/* Gives -EIO, for a row that is not as long as it was measured. */
int rows_disagree(struct error *err);
