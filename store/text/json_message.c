#include "text/json_message.h"

#include "text/field_names.h"
#include "text/json_scan.h"

enum { LONGEST_KEY = 40 };

/* Takes the next member whose value is a string. The header may have had the object's start. */
static bool take_member(struct slice *in, struct slice *key, struct slice *text)
{
	for (const char *at; (at = slice_find(*in, S("\":")));) {
		struct slice before = slice_between(in->ptr, at);
		const char *quote = before.len ? memrchr(before.ptr, '"', before.len) : NULL;
		struct json_value value;

		*in = slice_trim(slice_between(at + 2, slice_end(*in)));
		if (!quote || at - quote > LONGEST_KEY || !slice_starts(*in, S("\"")) ||
		    !json_take(in, &value))
			continue;
		*key = slice_between(quote + 1, at);
		*text = value.text;
		return true;
	}
	return false;
}

static bool is_named(struct slice level)
{
	return level.len && is_letter(level.ptr[0]);
}

bool json_message_find(struct slice text, struct json_message *gist)
{
	const struct field_name *message = NULL;
	const struct field_name *level = NULL;

	text = slice_trim(text);
	slice_chop(&text, S(","));
	if (!slice_ends(text, S("}")))
		return false;
	*gist = (struct json_message){ 0 };
	for (struct json_message_member member; take_member(&text, &member.key, &member.value);) {
		const struct field_name *name = field_named(NULL, member.key);

		if (slice_eq_nocase(member.key, S("err")) ||
		    slice_eq_nocase(member.key, S("error"))) {
			gist->error = member;
		} else if (name && name->role == ROLE_MESSAGE && (!message || name < message)) {
			message = name;
			gist->message = member;
		} else if (name && name->role == ROLE_LEVEL && is_named(member.value) &&
			   (!level || name < level)) {
			level = name;
			gist->level = member;
		}
	}
	return message;
}

static void write_member(const struct json_message_member *member, struct buf *out)
{
	buf_addc(out, '"');
	buf_add(out, member->key);
	buf_add(out, S("\":\""));
	buf_add(out, member->value);
	buf_addc(out, '"');
}

void json_message_write(const struct json_message *gist, struct buf *out)
{
	buf_addc(out, '{');
	if (gist->level.key.len) {
		write_member(&gist->level, out);
		buf_addc(out, ',');
	}
	write_member(&gist->message, out);
	if (gist->error.key.len) {
		buf_addc(out, ',');
		write_member(&gist->error, out);
	}
	buf_addc(out, '}');
}
