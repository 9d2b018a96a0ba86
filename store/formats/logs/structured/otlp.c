/*
 * OpenTelemetry's logs in OTLP's JSON, as the Collector's file exporter writes them:
 *
 *     {"resourceLogs":[{"resource":{"attributes":[...]},"scopeLogs":[{"logRecords":[{...}]}]}]}
 */
#include "formats/logs/structured/otlp.h"

/* Takes the value out of {"stringValue":"cn01"}. Whole numbers are written as strings too. */
static void add_any_value(struct fields *fields, struct slice key, struct slice object)
{
	struct json_scan scan = json_open(object);
	struct json_value type;
	struct json_value value;

	if (json_member(&scan, &type, &value) && value.kind <= JSON_KIND_NUMBER)
		fields_add(fields, field_named(NULL, key), key, value.text);
}

/* Only host.name, service.name and the like. A record's `host` may be one that it speaks of. */
static void add_attribute(struct fields *fields, struct slice object)
{
	struct json_scan scan = json_open(object);
	struct slice name = { 0 };
	struct slice any_value = { 0 };

	for (struct json_value key, value; json_member(&scan, &key, &value);)
		*(slice_eq(key.text, S("key")) ? &name : &any_value) = value.text;

	const struct field_name *known = field_named(NULL, name);

	if (known && slice_has(name, '.') && known->role != ROLE_TIME &&
	    known->role != ROLE_MESSAGE)
		add_any_value(fields, name, any_value);
}

static void add_attributes_of(struct fields *fields, struct slice object)
{
	struct json_scan scan = json_open(object);

	for (struct json_value key, value; json_member(&scan, &key, &value);) {
		struct json_scan items = json_open(value.text);

		for (struct json_value item;
		     slice_eq(key.text, S("attributes")) && json_element(&items, &item);)
			add_attribute(fields, item.text);
	}
}

static void add_record(struct fields *fields, struct slice object)
{
	struct json_scan scan = json_open(object);

	add_attributes_of(fields, object);
	for (struct json_value key, value; json_member(&scan, &key, &value);) {
		if (value.kind == JSON_KIND_OBJECT)
			add_any_value(fields, key.text, value.text);
		else if (value.kind <= JSON_KIND_NUMBER && !slice_eq(value.text, S("0")))
			fields_add(fields, field_named(NULL, key.text), key.text, value.text);
	}
}

/* Each step of the way to the first record. Another resource, scope or record crowds the line. */
static void add_first_of(struct fields *fields, struct slice array, int depth)
{
	static const char *const path[] = { "scopeLogs", "logRecords" };
	struct json_scan items = json_open(array);
	struct json_value item;

	if (!json_element(&items, &item))
		return;
	fields->crowded |= json_element(&items, &(struct json_value){ 0 });
	if (depth == COUNT_OF(path)) {
		add_record(fields, item.text);
		return;
	}

	struct json_scan scan = json_open(item.text);

	for (struct json_value key, value; json_member(&scan, &key, &value);) {
		if (slice_eq(key.text, slice_of(path[depth])))
			add_first_of(fields, value.text, depth + 1);
		else if (slice_eq(key.text, S("resource")))
			add_attributes_of(fields, value.text);
	}
}

void otlp_add_fields(struct fields *fields, struct slice resource_logs)
{
	add_first_of(fields, resource_logs, 0);
}
