/* What LDMS's store_csv writes: a plain table whose columns are known by name. */
#include <fnmatch.h>

#include "formats/counters/table/table.h"

enum { SURE = 97, MICRO_DIGITS = 6, LATEST_SECOND_DIGITS = 11 };

static const struct {
	const char *names;
	enum column_role role;
} roles[] = {
	{ "Time timestamp", ROLE_TIME },
	{ "Time_usec Time_msec DT DT_usec", ROLE_UNUSED },
	{ "ProducerName", ROLE_HOST },
	{ "job_id", ROLE_JOB },
	{ "component_id CompId app_id task_rank task_pid step_id uid gid port", ROLE_LABEL },
};

/* Patterns for the counters that only rise, by sampler. A name is matched up to its #DEVICE. */
static const char *const cumulative[] = {
	/* procstat */
	"user nice sys idle iowait irq softirq steal guest guest_nice per_core_[!c]* hwintr_count "
	"context_switches processes softirq_count",
	/* procnetdev */
	"rx_* tx_*",
	/* procdiskstats */
	"reads_comp reads_merg sect_read time_read writes_comp writes_merg sect_written time_write "
	"time_ios weighted_time disk.byte_read disk.byte_written",
	/* vmstat */
	"pg* pswpin pswpout numa_* thp_* compact_*",
	/* sysclassib */
	"ib.port_* ib.symbol_error ib.link_* ib.*cast_*_packets",
	/* Lustre's clients */
	"*read_bytes *write_bytes *read_bytes.sum *write_bytes.sum",
};

/* The sampler meminfo gives what /proc/meminfo does, where only HugePages_* are no sizes. */
static const char kibibytes[] =
	"Mem[TFA]* Buffers Cached Swap[CTF]* Zswap* Active* Inactive* Unevictable Mlocked Dirty "
	"Writeback* Anon*Pages Mapped Shmem* KReclaimable Slab SReclaimable SUnreclaim KernelStack "
	"*PageTables NFS_Unstable Bounce CommitLimit Committed_AS Vmalloc* Percpu "
	"HardwareCorrupted "
	"FileHugePages FilePmdMapped Cma[TF]* Unaccepted Hugepagesize Hugetlb DirectMap*";

static bool matches(struct slice name, const char *patterns)
{
	AUTO_FREE char *text = slice_dup(name);
	struct slice rest = slice_of(patterns);
	struct slice word;

	while (slice_next(&rest, ' ', &word)) {
		AUTO_FREE char *pattern = slice_dup(word);

		if (!fnmatch(pattern, text, 0))
			return true;
	}
	return false;
}

static void define_column(struct table_column *column)
{
	struct slice rest = slice_of(column->name);
	struct slice name;

	for (size_t i = 0; i < COUNT_OF(roles); i++)
		if (matches(rest, roles[i].names))
			column->role = roles[i].role;
	slice_cut(&rest, '#', &name);
	if (!*column->unit && matches(name, kibibytes)) {
		free(column->unit);
		column->unit = xstrdup("KiB");
	}
	if (column->role != ROLE_OPEN || slice_ends(name, S(".rate")))
		return;
	for (size_t i = 0; i < COUNT_OF(cumulative); i++)
		if (matches(name, cumulative[i]))
			column->flags = METRIC_CUMULATIVE;
}

/* Seconds since 1970, however few: a node may not have set its clock. */
static bool read_time(struct slice cell, int64_t *time)
{
	struct slice whole;
	uint64_t micros;

	slice_cut(&cell, '.', &whole);
	if (whole.len > LATEST_SECOND_DIGITS || !slice_to_u64(whole, &micros))
		return false;
	for (size_t i = 0; i < MICRO_DIGITS; i++) {
		if (i < cell.len && !is_digit(cell.ptr[i]))
			return false;
		micros = micros * 10 + (i < cell.len ? (uint64_t)(cell.ptr[i] - '0') : 0);
	}
	*time = (int64_t)micros;
	return true;
}

static const struct table_dialect dialect = {
	.format = "ldms",
	.define = define_column,
	.read_time = read_time,
	.no_job = "0",
};

static int ldms_probe(const struct file_head *head, const struct file_info *file)
{
	struct slice rest = head->text;
	struct slice header;

	slice_cut(&rest, '\n', &header);
	header = without_bom(header);
	if (header.len && is_digit(*header.ptr) && file->options->columns)
		header = slice_of(file->options->columns);
	while (slice_skip(&header, S("#")) || slice_skip(&header, S("\"")))
		continue;
	return slice_starts(header, S("Time")) && slice_find(header, S("ProducerName")) ? SURE : 0;
}

static void *ldms_open(struct slice head, const struct file_info *file)
{
	return table_open_as(&dialect, head, file);
}

const struct reader ldms_reader = {
	.name = "ldms",
	.has_header = true,
	.summary = "the CSV files of LDMS's store_csv",
	.kind = READS_COUNTERS,
	.probe = ldms_probe,
	.open = ldms_open,
	.close = table_close,
	.read = table_read,
};
