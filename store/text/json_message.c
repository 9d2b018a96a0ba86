#include "text/json_message.h"

#include "text/field_names.h"
#include "text/json_scan.h"

/* Takes the next member whose value is a string, at any depth, and passes over what is no JSON. */
static bool take_member(struct slice *in, struct json_message_member *member)
{
	bool after_key = false;
	struct json_value value;

	for (enum json_token token; (token = json_take_token(in, &value));) {
		if (token == JSON_BAD && !json_seek_key(in))
			break;
		if (token == JSON_SCALAR && after_key && value.kind == JSON_KIND_STRING) {
			member->value = value.text;
			return true;
		}
		after_key = token == JSON_KEY;
		if (after_key)
			member->key = value.text;
	}
	return false;
}

static bool is_named(struct slice level)
{
	return level.len && is_letter(level.ptr[0]);
}

bool json_message_find(struct slice text, struct json_message *found)
{
	const struct field_name *message = NULL;
	const struct field_name *level = NULL;

	text = slice_trim(text);
	slice_chop(&text, S(","));
	/* The line's header, which is not in the text, may have had the object's start. */
	if (!slice_ends(text, S("}")) || !json_seek_key(&text))
		return false;
	*found = (struct json_message){ 0 };
	for (struct json_message_member member = { 0 }; take_member(&text, &member);) {
		const struct field_name *name = field_named(NULL, member.key);

		if (slice_eq_nocase(member.key, S("err")) ||
		    slice_eq_nocase(member.key, S("error"))) {
			found->error = member;
		} else if (name && name->role == ROLE_MESSAGE && (!message || name < message)) {
			message = name;
			found->message = member;
		} else if (name && name->role == ROLE_LEVEL && is_named(member.value) &&
			   (!level || name < level)) {
			level = name;
			found->level = member;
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

void json_message_write(const struct json_message *found, struct buf *out)
{
	buf_addc(out, '{');
	if (found->level.key.len) {
		write_member(&found->level, out);
		buf_addc(out, ',');
	}
	write_member(&found->message, out);
	if (found->error.key.len) {
		buf_addc(out, ',');
		write_member(&found->error, out);
	}
	buf_addc(out, '}');
}
