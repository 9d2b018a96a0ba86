/*
 * Walks JSON where it lies, without allocating. Numbers stay text, so any size, NaN and Infinity
 * pass, and so does any byte in a string. A nested value is only checked for where it ends.
 *
 *     struct json_scan scan = json_open(text);
 *     for (struct json_value key, value; json_member(&scan, &key, &value);)
 */
#pragma once

#include "base/buf.h"

enum json_kind {
	JSON_KIND_STRING,
	JSON_KIND_NUMBER,
	JSON_KIND_BOOLEAN,
	JSON_KIND_NULL,
	JSON_KIND_OBJECT,
	JSON_KIND_ARRAY
};

struct json_value {
	enum json_kind kind;
	/* As written. A string lacks its quotes; an object or array has its brackets. */
	struct slice text;
};

struct json_scan {
	struct slice rest; /* once `done`: what follows the closing bracket */
	char closer;
	bool started;
	bool done; /* the closing bracket was reached */
	bool bad;  /* the text is no JSON from `rest` on, or was cut short */
};

/* Starts on the object or array that the text begins with, after any white space. */
struct json_scan json_open(struct slice text);
/* The next member of an object. False at its end, and for bad text. */
bool json_member(struct json_scan *scan, struct json_value *key, struct json_value *value);
/* The same for an array. */
bool json_element(struct json_scan *scan, struct json_value *value);
/* Takes any one value, after any white space. */
bool json_take(struct slice *in, struct json_value *value);

/*
 * A string's content: its text itself if that has no escape, and otherwise in `scratch`, which it
 * replaces. Half a surrogate pair becomes U+FFFD, and an unknown escape stays as it is.
 */
struct slice json_unescape(struct slice text, struct buf *scratch);
