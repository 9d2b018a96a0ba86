/*
 * A web server's access log, in the common or the combined format, also after a prefix:
 *
 *     CLIENT IDENT USER [TIME] "METHOD PATH PROTOCOL" STATUS BYTES "REFERER" "AGENT"
 *
 * Its quoted parts are whatever a client sent, so no pairs are looked for in them: a request for
 * /?status=200 must not give a line that status.
 */
#include "fields/grammar/kind.h"

static struct slice chop_word(struct slice *in)
{
	*in = slice_trim(*in);

	const char *space = in->len ? memrchr(in->ptr, ' ', in->len) : NULL;
	struct slice word = space ? slice_between(space + 1, slice_end(*in)) : *in;

	in->len -= word.len;
	return word;
}

static bool take_spaced_string(struct slice *in, struct line_field *field)
{
	if (!slice_starts(*in, S(" \"")))
		return false;
	*in = slice_from(*in, 1);
	field_take_quoted(in, field);
	return true;
}

/* What is no request, such as the start of a TLS handshake, has no method and no path. */
static void read_request(struct field_walk *walk, const struct line_field *request)
{
	struct slice rest = request->text;
	struct slice method = slice_take_word(&rest);
	struct slice before_protocol = rest;

	if (slice_starts(chop_word(&before_protocol), S("HTTP/")))
		rest = before_protocol;
	rest = slice_trim(rest);
	if (!rest.len || !is_word(*method.ptr))
		return;
	field_found_plain(walk, S("method"), method);
	field_found(walk, &(struct line_field){ S("path"), rest, request->has_escapes });
}

static bool is_bare(struct slice word)
{
	return word.len && (is_word(*word.ptr) || *word.ptr == '-');
}

struct slice read_access_fields(struct field_walk *walk, struct slice text)
{
	const char *time_end = slice_find(text, S("] \""));
	const char *time = time_end ? memrchr(text.ptr, '[', (size_t)(time_end - text.ptr)) : NULL;

	if (!time || !memchr(time, '/', (size_t)(time_end - time)))
		return text;

	struct slice before = slice_between(text.ptr, time);
	struct slice rest = slice_between(time_end + 1, slice_end(text));
	struct line_field request;

	take_spaced_string(&rest, &request);
	chop_word(&before);
	chop_word(&before);

	struct slice client = chop_word(&before);
	struct slice status = slice_take_word(&rest);
	struct slice bytes = slice_take_word(&rest);
	struct line_field referer = { S("referer") };
	struct line_field agent = { S("agent") };

	if (!client.len || !is_bare(status) || !is_bare(bytes))
		return text;
	field_found_plain(walk, S("client"), client);
	read_request(walk, &request);
	field_found_plain(walk, S("status"), status);
	field_found_plain(walk, S("bytes"), bytes);
	if (take_spaced_string(&rest, &referer))
		field_found(walk, &referer);
	if (take_spaced_string(&rest, &agent))
		field_found(walk, &agent);
	return rest;
}
