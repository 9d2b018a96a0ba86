/* The columns of sacct's tables: from a header, from --columns, or sacct's default ones. */
#pragma once

#include "formats/jobs/slurm/values.h"

enum { SACCT_COLUMNS = 256, SACCT_DELIMITER_BYTES = 16 };

struct sacct_column {
	const struct slurm_field *field; /* NULL after the last name: the cell is empty */
	size_t start, width;             /* if the widths are fixed */
};

struct sacct_layout {
	struct sacct_column columns[SACCT_COLUMNS];
	size_t count; /* 0 if the columns are not known */
	size_t id;    /* the column of JobID, or else of JobIDRaw */
	char delimiter[SACCT_DELIMITER_BYTES];
	size_t delimiter_len; /* 0 if the widths are fixed */
	bool quoted;          /* cells may be in quotes */
	bool padded;          /* spaces around a job's name are not part of it */
};

static inline struct slice sacct_delimiter(const struct sacct_layout *layout)
{
	return (struct slice){ layout->delimiter, layout->delimiter_len };
}

static inline bool sacct_is_used(const struct sacct_column *column)
{
	return column->field && column->field->slot != SLURM_UNUSED;
}

static inline bool sacct_is_free(const struct sacct_column *column)
{
	return column->field && slurm_is_free_text(column->field);
}

/* As slice_cut(), for a delimiter of any length. */
static inline bool sacct_cut(struct slice *in, struct slice delimiter, struct slice *cell)
{
	if (delimiter.len == 1)
		return slice_cut(in, *delimiter.ptr, cell);

	const char *at = slice_find(*in, delimiter);

	*cell = at ? slice_between(in->ptr, at) : *in;
	*in = slice_from(*in, cell->len + delimiter.len);
	return at;
}

/* Without a byte order mark and a final CR. */
struct slice sacct_line(struct slice line);

/* These leave `layout` alone if they return false. `next` is the line after the header. */
bool sacct_layout_from_header(struct sacct_layout *layout, struct slice line, struct slice next);
/* `names` is spelled as for sacct --format. With `trailing`, each row ends in the delimiter. */
bool sacct_layout_from_names(struct sacct_layout *layout, struct slice names,
			     struct slice delimiter, bool trailing);

/* What sacct prints if it is given no --format. */
#define SACCT_DEFAULT_NAMES "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"
void sacct_layout_default_widths(struct sacct_layout *layout);
