#include "jobs/why/node_fault.h"

#include "base/mtime_inputs.h"
#include "formats/jobs/mentions/in_syslog.h"
#include "jobs/why/log_patterns.h"

enum { MOST_TOKENS = 4 };

/* Each wording of a kind holds one of the kind's tokens. */
static const struct {
	const char *name, *words;
	const char *tokens[MOST_TOKENS];
} kinds[FAULT_KINDS] = {
	[FAULT_NONE] = { "", "" },
	[FAULT_PANIC] = { "panic", "a kernel panic", { "panic" } },
	[FAULT_XID] = { "xid", "GPU error Xid", { "xid" } },
	[FAULT_UNCORRECTED] = { "ecc-uncorrected",
				"an uncorrected ECC memory error",
				{ "ue", "uncorrected", "corruption" } },
	[FAULT_OOM_KILL] = { "oom-kill",
			     "a kill by the kernel's OOM killer",
			     { "oom", "killed", "sacrifice" } },
	[FAULT_LINK] = { "link", "a network link error", { "link", "transmit", "cable" } },
	[FAULT_LUSTRE] = { "lustre",
			   "a Lustre error",
			   { "lustreerror", "lneterror", "lustre", "lnet" } },
	[FAULT_SXID] = { "sxid", "NVSwitch error SXid", { "sxid" } },
	[FAULT_ECC] = { "ecc", "an ECC error", { "edac", "ecc" } },
	[FAULT_MACHINE_CHECK] = { "machine-check",
				  "a hardware error report (MCE)",
				  { "hardware" } },
	[FAULT_SHUTDOWN] = { "shutdown", "a shutdown of slurmd", { "shutdown" } },
};

/* The first row that fits decides. */
static const struct {
	enum fault_kind kind;
	const char *text;
	const char *also; /* if not NULL, the line must hold this too */
	bool is_detail;
} wordings[] = {
	{ FAULT_PANIC, "Kernel panic" },
	{ FAULT_SXID, "SXid (" },
	{ FAULT_XID, "Xid (", "NVRM" },
	{ FAULT_UNCORRECTED, " UE ", "EDAC" },
	{ FAULT_UNCORRECTED, "Uncorrected hardware memory error" },
	{ FAULT_UNCORRECTED, "hardware memory corruption" },
	{ FAULT_ECC, " CE ", "EDAC" },
	{ FAULT_ECC, "ECC error" },
	{ FAULT_MACHINE_CHECK, "[Hardware Error]" },
	{ FAULT_OOM_KILL, "ut of memory: Kill" },
	{ FAULT_OOM_KILL, "oom-kill:", .is_detail = true },
	{ FAULT_OOM_KILL, "killed as a result of limit", .is_detail = true },
	{ FAULT_LUSTRE, "LustreError" },
	{ FAULT_LUSTRE, "LNetError" },
	{ FAULT_LUSTRE, "was lost", "Lustre: " },
	{ FAULT_LUSTRE, "Request sent has", "Lustre: " },
	{ FAULT_LUSTRE, "Timed out tx", "LNet: " },
	{ FAULT_LINK, "Link down" },
	{ FAULT_LINK, "link down" },
	{ FAULT_LINK, "Link Down" },
	{ FAULT_LINK, "Link is Down" },
	{ FAULT_LINK, "link is down" },
	{ FAULT_LINK, "Link DOWN" },
	{ FAULT_LINK, "transmit timeout" },
	{ FAULT_LINK, "Cable error" },
	{ FAULT_LINK, "Cable unplugged" },
	{ FAULT_SHUTDOWN, "Slurmd shutdown" },
};

/*
 * From NVIDIA's Xid catalogue. Fatal are those for which it asks to reset the GPU or the machine,
 * and memory errors. An application's are those for which it asks to restart the program, and 43,
 * which reports that one was stopped. Codes that are not here are harmless or unused.
 */
static const struct {
	uint8_t first, last;
	enum xid_class class;
	const char *words;
} xids[] = {
	{ 8, 8, XID_APPLICATION, "the GPU stopped processing" },
	{ 11, 11, XID_APPLICATION, "corrupt command stream" },
	{ 13, 13, XID_APPLICATION, "graphics engine exception, often the program's fault" },
	{ 25, 25, XID_APPLICATION, "corrupt command stream" },
	{ 31, 31, XID_APPLICATION, "GPU page fault, often the program's fault" },
	{ 32, 32, XID_APPLICATION, "corrupt command stream" },
	{ 39, 41, XID_APPLICATION, "copy engine exception" },
	{ 43, 43, XID_APPLICATION, "the GPU stopped a faulting program" },
	{ 45, 45, XID_HARMLESS, "cleanup after an earlier error or a kill" },
	{ 46, 46, XID_FATAL, "the GPU stopped processing" },
	{ 48, 48, XID_FATAL, "double-bit ECC error" },
	{ 54, 54, XID_FATAL, "the GPU's auxiliary power is not connected" },
	{ 60, 60, XID_APPLICATION, "video processor exception" },
	{ 61, 61, XID_HARMLESS, "microcontroller warning" },
	{ 62, 62, XID_FATAL, "microcontroller halt" },
	{ 63, 63, XID_HARMLESS, "a GPU memory row or page was retired" },
	{ 64, 64, XID_FATAL, "a GPU memory row or page could not be retired" },
	{ 68, 72, XID_APPLICATION },
	{ 74, 74, XID_FATAL, "NVLink error" },
	{ 75, 77, XID_APPLICATION, "copy engine exception" },
	{ 79, 79, XID_FATAL, "the GPU has fallen off the bus" },
	{ 80, 80, XID_APPLICATION, "corrupt data was sent to the GPU" },
	{ 82, 86, XID_APPLICATION },
	{ 88, 89, XID_APPLICATION },
	{ 92, 92, XID_HARMLESS, "many single-bit ECC errors" },
	{ 94, 94, XID_FATAL, "contained ECC error" },
	{ 95, 95, XID_FATAL, "uncontained ECC error" },
	{ 96, 105, XID_APPLICATION },
	{ 109, 109, XID_FATAL, "a context switch did not finish" },
	{ 110, 110, XID_FATAL, "security fault" },
	{ 119, 119, XID_FATAL, "the GPU's GSP firmware did not answer" },
	{ 120, 120, XID_FATAL, "error in the GPU's GSP firmware" },
	{ 126, 135, XID_APPLICATION, "copy engine exception" },
	{ 136, 136, XID_FATAL, "NVLink training failed" },
	{ 139, 139, XID_APPLICATION },
	{ 140, 140, XID_FATAL, "unrecovered ECC error" },
	{ 143, 143, XID_FATAL, "the GPU could not be initialised" },
	{ 144, 150, XID_FATAL, "NVLink error" },
	{ 151, 151, XID_FATAL, "key rotation error" },
	{ 154, 154, XID_HARMLESS, "the GPU needs a recovery action" },
	{ 155, 155, XID_FATAL, "NVLink error" },
	{ 156, 156, XID_FATAL, "a part of the GPU was retired" },
	{ 158, 158, XID_FATAL, "fatal timeout of the GPU" },
	{ 171, 172, XID_FATAL, "uncorrectable error of GPU memory" },
};

/* COUNT_OF(xids) if it has no row. */
static size_t xid_row(uint32_t code)
{
	size_t i = 0;

	while (i < COUNT_OF(xids) && (code < xids[i].first || code > xids[i].last))
		i++;
	return i;
}

/* `Xid (PCI:0000:3b:00): 79, pid=...`. NVLink 5 and NVSwitch say themselves what is not fatal. */
static void classify(struct node_fault *fault, struct slice rest)
{
	uint64_t code = 0;

	number_after(rest, "): ", &code);
	fault->code = (uint32_t)MIN(code, UINT32_MAX);
	if (slice_find(rest, S("Nonfatal")) || slice_find(rest, S("Non-fatal")))
		fault->xid_class = XID_HARMLESS;
	else if (fault->kind == FAULT_SXID)
		fault->xid_class = slice_find(rest, S("Fatal")) ? XID_FATAL : XID_HARMLESS;
	else if (xid_row(fault->code) < COUNT_OF(xids))
		fault->xid_class = xids[xid_row(fault->code)].class;
}

struct node_fault node_fault_of(struct slice line)
{
	for (size_t i = 0; i < COUNT_OF(wordings); i++) {
		struct slice wanted = slice_of(wordings[i].text);
		const char *at = slice_find(line, wanted);

		if (!at || (wordings[i].also && !slice_find(line, slice_of(wordings[i].also))))
			continue;

		struct node_fault fault = { wordings[i].kind, .is_detail = wordings[i].is_detail,
					    .mark = { at, wanted.len } };

		if (fault.kind == FAULT_XID || fault.kind == FAULT_SXID)
			classify(&fault, slice_between(at, slice_end(line)));
		return fault;
	}
	return (struct node_fault){ .mark = slice_head(line, 0) };
}

const char *fault_kind_name(enum fault_kind kind)
{
	return kinds[kind].name;
}

void node_fault_describe(struct buf *out, const struct node_fault *fault)
{
	size_t row = fault->kind == FAULT_XID ? xid_row(fault->code) : COUNT_OF(xids);

	buf_adds(out, kinds[fault->kind].words);
	if (fault->code)
		buf_printf(out, " %u", fault->code);
	if (row < COUNT_OF(xids) && xids[row].words)
		buf_printf(out, " (%s)", xids[row].words);
}

struct query *node_fault_query(enum fault_kind kind)
{
	struct query *any = NULL;

	for (enum fault_kind each = 0; each < FAULT_KINDS; each++) {
		if (kind && each != kind)
			continue;
		for (size_t i = 0; i < MOST_TOKENS && kinds[each].tokens[i]; i++) {
			struct query *token = query_token(slice_of(kinds[each].tokens[i]));

			any = any ? query_or(any, token) : token;
		}
	}
	return any;
}

struct query *fatal_xid_query(void)
{
	struct query *any = query_token(S("fatal"));

	for (size_t i = 0; i < COUNT_OF(xids); i++) {
		for (unsigned code = xids[i].first;
		     xids[i].class == XID_FATAL && code <= xids[i].last; code++) {
			AUTO_FREE char *text = xprintf("): %u,", code);

			any = query_or(any, query_phrase(slice_of(text), MATCH_SUBSTRING));
		}
	}
	return query_and(query_or(node_fault_query(FAULT_XID), node_fault_query(FAULT_SXID)), any);
}

int node_fault_is_reported(struct scan *scan, uint32_t line, struct slice text, struct error *err)
{
	static const char *const formats[] = { "dmesg", "kmsg", "slurm" };
	static const char *const tags[] = {
		"kernel", "slurm", "NVRM",      "EDAC",   "Lustre",         "LNet",
		"mce",    "mlx",   "rasdaemon", "nvidia", "NetworkManager", "systemd-networkd",
	};
	AUTO_SOURCE source = { 0 };
	const struct extent *extent;
	struct slice message;
	uint32_t id;
	MTIME_IGNORE;

	TRY(scan_value(scan, COLUMN_MESSAGE, line, &id, err));
	TRY(scan_message(scan, id, &message, err));
	for (size_t i = 0; i < COUNT_OF(tags); i++)
		if (slice_starts(in_syslog_tag(text, message), slice_of(tags[i])))
			return 1;
	TRY(scan_extent_of(scan, line, &extent, err));
	TRY(source_get(scan->snapshot, extent->source, &source, err));
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (!strcmp(source.format, formats[i]))
			return 1;
	return 0;
}
