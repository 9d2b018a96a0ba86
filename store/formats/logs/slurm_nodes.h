/*
 * What the messages of Slurm's controller say of nodes, such as
 * `error: Nodes cn[05-06] not responding, setting DOWN`. The wordings are one table, taken from
 * Slurm's sources. A line about nodes has them as its host, be they one name or a list.
 */
#pragma once

#include "formats/reader.h"

enum node_change {
	NODE_UNCHANGED,
	NODE_DOWN,
	NODE_DRAINED, /* it takes no new jobs */
	NODE_RESUMED,
	NODE_RETURNED, /* it is no longer down, but stays drained if it was */
	NODE_NEW_REASON,
	NODE_REBOOTING,
	NODE_RESPONDING,
};

struct node_message {
	struct slice nodes; /* a host list; empty if the message is about none */
	enum node_change change;
	struct slice reason; /* if it gives or implies one */
	bool reason_is_implied;
};

/* `message` is what follows the line's time. The result points into it, or into the table. */
struct node_message slurm_node_message(struct slice message);

/* Gives the line of one of Slurm's daemons its level and, if it is about nodes, its host. */
void slurm_message_describe(struct slice message, struct line_info *info);
