#include "text/field_names.h"

#include <pthread.h>

#include "base/intern.h"

enum { LONGEST_NAME = 24 };

/* A nested field follows its parent's name: "loglevel" is log_level, log.level and log: {level}. */
/* clang-format off */
static const struct field_name names[] = {
	{ "realtimetimestamp", ROLE_TIME },
	{ "timestamp", ROLE_TIME },
	{ "time", ROLE_TIME },
	{ "ts", ROLE_TIME },
	{ "tdate", ROLE_TIME },
	{ "timestampdate", ROLE_TIME },
	{ "datetime", ROLE_TIME },
	{ "asctime", ROLE_TIME },
	{ "eventtime", ROLE_TIME },
	{ "logtime", ROLE_TIME },
	{ "timereported", ROLE_TIME },
	{ "timegenerated", ROLE_TIME },
	{ "isodate", ROLE_TIME },
	{ "timemillis", ROLE_TIME },
	{ "timeunixnano", ROLE_TIME },
	{ "timestampms", ROLE_TIME },
	{ "timelocal", ROLE_TIME },
	{ "timeiso8601", ROLE_TIME },
	{ "recordtimetimestamp", ROLE_TIME },
	{ "observedtimeunixnano", ROLE_TIME },
	{ "t", ROLE_TIME, .vague = true },
	{ "date", ROLE_TIME, .vague = true },
	{ "created", ROLE_TIME, .vague = true },
	{ "epoch", ROLE_TIME, .vague = true },

	{ "hostname", ROLE_HOST },
	{ "host", ROLE_HOST },
	{ "hosthostname", ROLE_HOST },
	{ "nodename", ROLE_HOST },
	{ "resourcehostname", ROLE_HOST },
	{ "machinename", ROLE_HOST },
	{ "sourcehost", ROLE_HOST },
	{ "fromhost", ROLE_HOST },
	{ "computer", ROLE_HOST },
	{ "kubernetesnodename", ROLE_HOST },
	{ "kuberneteshost", ROLE_HOST },
	{ "k8snodename", ROLE_HOST },
	{ "agenthostname", ROLE_HOST },
	{ "node", ROLE_HOST, .vague = true },

	{ "levelname", ROLE_LEVEL },
	{ "severitytext", ROLE_LEVEL },
	{ "level", ROLE_LEVEL },
	{ "loglevel", ROLE_LEVEL },
	{ "lvl", ROLE_LEVEL },
	{ "severity", ROLE_LEVEL },
	{ "syslogseverity", ROLE_LEVEL },
	{ "recordlevelname", ROLE_LEVEL },
	{ "levelno", ROLE_LEVEL, .scale = SCALE_PYTHON },
	{ "severitynumber", ROLE_LEVEL, .scale = SCALE_OPENTELEMETRY },
	{ "priority", ROLE_LEVEL, .vague = true, .scale = SCALE_SYSLOG },
	{ "sev", ROLE_LEVEL, .vague = true },
	{ "l", ROLE_LEVEL, .vague = true, .scale = SCALE_NONE },
	{ "s", ROLE_LEVEL, .vague = true, .scale = SCALE_NONE },

	{ "message", ROLE_MESSAGE },
	{ "msg", ROLE_MESSAGE },
	{ "shortmessage", ROLE_MESSAGE },
	{ "log", ROLE_MESSAGE },
	{ "fieldsmessage", ROLE_MESSAGE },
	{ "recordmessage", ROLE_MESSAGE },
	{ "textpayload", ROLE_MESSAGE },
	{ "body", ROLE_MESSAGE, .vague = true },
	{ "event", ROLE_MESSAGE, .vague = true },
	{ "text", ROLE_MESSAGE, .vague = true },
	{ "m", ROLE_MESSAGE, .vague = true },
	{ "mt", ROLE_MESSAGE, .vague = true },

	{ "syslogidentifier", ROLE_PROGRAM },
	{ "programname", ROLE_PROGRAM },
	{ "appname", ROLE_PROGRAM },
	{ "ident", ROLE_PROGRAM },
	{ "servicename", ROLE_PROGRAM },
	{ "comm", ROLE_PROGRAM },

	{ "pid", ROLE_PID },
	{ "syslogpid", ROLE_PID },
	{ "procid", ROLE_PID },
	{ "processpid", ROLE_PID },

	{ "agent", ROLE_PARENT },
	{ "fields", ROLE_PARENT },
	{ "kubernetes", ROLE_PARENT },
	{ "record", ROLE_PARENT },
	{ "recordlevel", ROLE_PARENT },
	{ "recordtime", ROLE_PARENT },
	{ "resource", ROLE_PARENT },
};
/* clang-format on */

static struct interner rows;

static void index_rows(void)
{
	for (size_t i = 0; i < COUNT_OF(names); i++)
		intern(&rows, slice_of(names[i].name));
}

const struct field_name *field_named(const struct field_name *parent, struct slice key)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	char name[LONGEST_NAME];
	size_t n = 0;

	for (const char *c = parent ? parent->name : ""; *c; c++)
		name[n++] = *c;

	size_t inherited = n;

	for (size_t i = 0; i < key.len; i++) {
		char c = key.ptr[i];

		if (c == '_' || c == '.' || c == '-' || c == '@' || c == '$' || c == ' ')
			continue;
		if (n == sizeof(name))
			return NULL;
		name[n++] = to_lower(c);
	}
	pthread_once(&once, index_rows);

	uint32_t row = n > inherited ? intern_find(&rows, (struct slice){ name, n }) : INTERN_NONE;

	return row == INTERN_NONE ? NULL : &names[row];
}
