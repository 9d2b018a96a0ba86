/*
 * store/formats/logs/structured has the readers of logs whose fields have names: JSON lines,
 * logfmt, CSV, and entries that span lines. Each reader knows only its syntax. It takes a line
 * apart, looks up each key among the names that logging libraries use (text/field_names.h), and
 * passes the value to fields_add(). This module keeps the best field for each of time, host, level
 * and message, and makes the line's `line_info` of them.
 */
#pragma once

#include "formats/date_order.h"
#include "formats/logs/layers/peel.h"
#include "text/field_names.h"

/* What one line's fields have said so far. Set `orders`; the rest starts as zero. */
struct fields {
	const struct date_orders *orders; /* or NULL */
	bool structured;                  /* the line has the format's syntax */
	bool crowded;                     /* another entry follows on the same line */
	bool named[ROLE_PARENT];          /* it has such a field, under a name that is not vague */

	struct field {
		const struct field_name *name;
		bool extra;
		struct slice text;
	} best[ROLE_PARENT];
	struct field_time {
		struct stamp stamp;
		struct slice fraction;
		struct date_doubt doubt;
	} time, zoned;
	enum level level;
	struct slice unread;     /* a time field that held no time */
	struct slice day, clock; /* the halves of a time in two fields */
};

/* `value` lies in the line, and may hold JSON's escapes. */
void fields_add(struct fields *fields, const struct field_name *name, struct slice key,
		struct slice value);

/* Finds the fields of a line, as line_content() gives it. */
typedef void fields_reader(struct fields *fields, struct slice line, const void *context);

struct fields_file {
	fields_reader *read;
	const void *context;
	const struct date_orders *orders; /* NULL only for fields_read() */
};

/* The fields of one line. */
struct fields fields_read(const struct fields_file *file, struct slice line);

/* Learns the order of dates from a file's first lines. */
void fields_learn(const struct fields_file *file, struct slice head, const struct file_info *info,
		  struct date_orders *orders);
/* For a reader's open(). free() releases it. */
struct fields_file *fields_open(struct slice head, const struct file_info *info,
				fields_reader *read);

/* Takes the fields of p->message as a layer, and goes on with the message among them. */
void fields_peel(const struct fields *fields, struct peeled_line *p);
/* The same if p->message is surely an entry of a log, and not just data that a program printed. */
bool fields_peel_entry(fields_reader *read, struct peeled_line *p);

/* A reader's parse(), whose state is a fields_file. */
void fields_parse(const void *state, struct slice line, struct line_info *info, struct sink *sink);

/* A reader's probe(): high if `is_entry` holds for many lines, or for the first. */
int fields_probe(const struct file_head *head, fields_reader *read,
		 bool (*is_entry)(const struct fields *));
