/*
 * The one scanner of JSON. It reads text where it lies. Numbers stay text, so any size, NaN and
 * Infinity pass, and so does any byte in a string. There are three ways to use it:
 *
 * - json_open() goes through the members of one object. A nested value is only checked for where it
 *   ends, and can be opened in turn:
 *
 *       struct json_scan scan = json_open(text);
 *       for (struct json_value key, value; json_member(&scan, &key, &value);)
 *
 * - json_each_leaf() goes through nested objects too, and names their members as a.b.
 * - json_take_token() keeps no state. It is for JSON that comes a line at a time, or is not whole.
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

enum { JSON_PATH_DEPTH = 16 };

/* `path` is the keys as written, joined by dots. It lasts until the visitor returns. */
typedef void json_leaf_visitor(void *context, struct slice path, struct json_value value);

/*
 * Visits each member that is no object, in order. An array is visited whole, and so is an object
 * whose path has JSON_PATH_DEPTH keys. `path` is scratch space. Returns whether all of it was JSON.
 */
bool json_each_leaf(struct slice object, struct buf *path, json_leaf_visitor *visit, void *context);

enum json_token {
	JSON_END, /* of the text */
	JSON_OPEN,
	JSON_CLOSE,
	JSON_KEY,    /* a string with a colon after it */
	JSON_SCALAR, /* any other string, a number, true, false or null */
	JSON_BAD,    /* a word or byte that is no JSON, or a string that does not end */
};

/*
 * Takes the next token, also a bad one. Commas and colons count as white space. For a bracket,
 * `value` is the bracket itself, with the kind that it opens or closes.
 */
enum json_token json_take_token(struct slice *in, struct json_value *value);
/*
 * Takes text until the `depth` brackets that are open have closed, and returns true. If the text
 * ends first, `depth` is how many are still open, for a call with the next line.
 */
bool json_skip_nested(struct slice *in, size_t *depth);
/* For text that may start anywhere, even within a string: steps to what looks like the next key. */
bool json_seek_key(struct slice *in);

/*
 * A string's content: its text itself if that has no escape, and otherwise in `scratch`, which it
 * replaces. Half a surrogate pair becomes U+FFFD, and an unknown escape stays as it is.
 */
struct slice json_unescape(struct slice text, struct buf *scratch);
