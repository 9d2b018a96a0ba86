/* For the reader of JSON. */
#pragma once

#include "formats/logs/structured/fields.h"
#include "text/json_scan.h"

/* Adds the fields of the first record in the array "resourceLogs", and those of its resource. */
void otlp_add_fields(struct fields *fields, struct slice resource_logs);
