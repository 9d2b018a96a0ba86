/* The few members of a JSON log line that say what happened. */
#pragma once

#include "base/buf.h"

/* One member, as written but without quotes. Its key is empty if the line has no such member. */
struct json_message_member {
	struct slice key, value;
};

struct json_message {
	struct json_message_member level; /* only if it is a word */
	struct json_message_member message, error;
};

/* Returns false unless the text is an object with a message. The object's start may be missing. */
bool json_message_find(struct slice text, struct json_message *found);
/* Appends an object of these members alone. */
void json_message_write(const struct json_message *found, struct buf *out);
