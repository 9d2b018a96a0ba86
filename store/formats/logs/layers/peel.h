/*
 * A line is layers. Whatever carried a message has put something around it:
 *
 *     2026-12-25T11:44:23.949000000Z stderr F [rank3]: {"level":"error","msg":"no memory"}
 *     \------------- CRI -------------------/ \ rank / \---------- JSON entry -----------/
 *
 * store/formats/logs/layers takes them off from the outside in, with one loop over one table
 * (peel.c). Each layer may tell a time, a host, a level or a program, and leaves the text within
 * it. The outermost time and host count, as a wrapper's clock knows its zone and year.
 *
 * That serves lines one by one, whatever program wrote each. Where most lines of a file have the
 * same wrappers, wrapped.h takes those off before a reader is chosen, so any reader works inside.
 */
#pragma once

#include "base/buf.h"
#include "formats/reader.h"

enum layer {
	LAYER_CRI = 1 << 0,        /* containerd and CRI-O: `TIME stdout F ` */
	LAYER_ENVELOPE = 1 << 1,   /* Docker's json-file, and OpenTelemetry's OTLP */
	LAYER_POD = 1 << 2,        /* kubectl logs --prefix: `[pod/NAME/CONTAINER] ` */
	LAYER_COMPOSE = 1 << 3,    /* docker compose: `web-1  | ` */
	LAYER_TIMESTAMPS = 1 << 4, /* kubectl or docker logs --timestamps */
	LAYER_NODE = 1 << 5,       /* pdsh and clush: `cn01: ` */
	LAYER_RANK = 1 << 6,       /* a launcher's labels: parse/rank_label.h */
	LAYER_SYSLOG = 1 << 7,     /* its header and tag */
	LAYER_UPTIME = 1 << 8,     /* the kernel's `[   12.345678] ` */
	LAYER_JSON = 1 << 9,       /* an entry of a log, or of the journal */
	LAYER_LOGFMT = 1 << 10,
	LAYER_SLURM_TAG = 1 << 11,    /* `slurmctld: `, as its programs write to stderr */
	LAYER_SLURM_HEADER = 1 << 12, /* `[2026-12-25T11:44:23.949] ` */
	LAYER_OWN_TIME = 1 << 13,     /* any other time that a message starts with, and its level */

	LAYER_COUNT = 14,
	ALL_LAYERS = (1 << LAYER_COUNT) - 1,
	/* Within a message, `cn01: ` says what it is about. */
	INNER_LAYERS = ALL_LAYERS & ~LAYER_NODE,
};

enum { MOST_DECODED = 3 }; /* strings of JSON within each other */

struct peeled_line {
	/* The innermost text so far. It lies in the line unless it had escapes. */
	struct slice message;
	struct slice entry; /* likewise the innermost JSON or logfmt; or empty */
	/* These lie in the line, and are empty if no layer had them. */
	struct slice program, pid, rank;
	struct line_info info; /* peeled_finish() completes it */
	unsigned found;        /* the layers that were taken off */

	/* Set this before peeling if `TIME word name: ` at the start is syslog's header and tag. */
	bool trusts_syslog;

	/* The rest is for the layers. */
	struct slice line;
	struct slice string; /* the outermost text that was decoded, as it is written */
	struct slice marked; /* where a marker may give the level */
	bool is_quoted;      /* `marked` is the value of a field, or a copy */
	unsigned barred;     /* the layers that are not looked for in `message` */
	bool has_weak_level; /* its level is syslog's `info`, which all that is printed gets */
	bool is_crowded;     /* a layer held several entries */
	unsigned decoded_count;
	struct buf decoded[MOST_DECODED];
};

/* `AUTO_PEELED p = peeled_start(line);` */
static inline struct peeled_line peeled_start(struct slice line)
{
	return (struct peeled_line){ .message = line, .line = line, .marked = line };
}

static inline void peeled_release(struct peeled_line *p)
{
	while (p->decoded_count)
		buf_release(&p->decoded[--p->decoded_count]);
}

#define AUTO_PEELED AUTO(peeled_release) struct peeled_line

/* Takes layers off p->message for as long as one of those `wanted` is outermost. */
void peel_layers(struct peeled_line *p, unsigned wanted);
/* The same for a line of any log. */
void peel_all_layers(struct peeled_line *p);
/* Takes `name[123]: ` off p->message, for a caller that has taken the header before it. */
void peel_syslog_tag(struct peeled_line *p);
/* Settles the level, by the markers of the message if no layer had one, and returns p->info. */
struct line_info peeled_finish(struct peeled_line *p);

/* p->message as it stands in the line, where it may have escapes. It outlasts `p`. */
struct slice peeled_as_written(const struct peeled_line *p);
