/* The few members of a JSON log line that say what happened. */
#pragma once

#include "base/buf.h"

/* As written, without quotes. The key of one that is absent is empty. */
struct json_message_member {
	struct slice key, value;
};

struct json_message {
	struct json_message_member level; /* only if it is a word */
	struct json_message_member message, error;
};

/* False if the text is no object with a message. It may lack the object's start. */
bool json_message_find(struct slice text, struct json_message *found);
/* Appends an object of these members alone. */
void json_message_write(const struct json_message *found, struct buf *out);
