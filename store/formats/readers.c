/* The table of all readers. plan.c chooses among them. */
#include "formats/reader.h"

static int text_probe(UNUSED const struct file_head *head, UNUSED const struct file_info *file)
{
	return 1;
}

static const struct reader text_reader = {
	.name = "text",
	.summary = "any text, with no meaning added",
	.probe = text_probe,
};

extern const struct reader regex_reader;
extern const struct reader journal_json_reader;
extern const struct reader json_reader;
extern const struct reader logfmt_reader;
extern const struct reader multiline_reader;
extern const struct reader csv_log_reader;
extern const struct reader bgl_reader;
extern const struct reader dmesg_reader;
extern const struct reader kmsg_reader;
extern const struct reader lanl_reader;
extern const struct reader syslog_reader;
extern const struct reader thunderbird_reader;
extern const struct reader access_reader;
extern const struct reader general_reader;
extern const struct reader slurm_reader;
extern const struct reader sacct_reader;
extern const struct reader sacct_json_reader;
extern const struct reader jobcomp_reader;
extern const struct reader scontrol_reader;
extern const struct reader scontrol_node_reader;
extern const struct reader nodes_json_reader;
extern const struct reader sinfo_reader;
extern const struct reader sacctmgr_events_reader;
extern const struct reader squeue_reader;
extern const struct reader pbs_reader;
extern const struct reader lsf_reader;
extern const struct reader papi_reader;
extern const struct reader likwid_reader;
extern const struct reader mummi_reader;
extern const struct reader gridengine_reader;
extern const struct reader perf_reader;
extern const struct reader ncu_reader;
extern const struct reader nvprof_reader;
extern const struct reader nvidia_smi_reader;
extern const struct reader dcgmi_reader;
extern const struct reader amd_smi_reader;
extern const struct reader amd_smi_csv_reader;
extern const struct reader turbostat_reader;
extern const struct reader table_reader;
extern const struct reader prometheus_reader;
extern const struct reader ldms_reader;
extern const struct reader sadf_reader;
extern const struct reader webhelp_reader;

/* clang-format off */
const struct reader *const readers[] = {
	&regex_reader,
	&webhelp_reader,
	&journal_json_reader,
	&json_reader,
	&logfmt_reader,
	&multiline_reader,
	&csv_log_reader,
	&bgl_reader,
	&dmesg_reader,
	&kmsg_reader,
	&lanl_reader,
	&syslog_reader,
	&thunderbird_reader,
	&access_reader,
	&slurm_reader,
	&papi_reader,
	&likwid_reader,
	&mummi_reader,
	&sacct_reader,
	&sacct_json_reader,
	&jobcomp_reader,
	&scontrol_reader,
	&scontrol_node_reader,
	&nodes_json_reader,
	&sinfo_reader,
	&sacctmgr_events_reader,
	&squeue_reader,
	&pbs_reader,
	&lsf_reader,
	&gridengine_reader,
	&perf_reader,
	&ncu_reader,
	&nvprof_reader,
	&nvidia_smi_reader,
	&dcgmi_reader,
	&amd_smi_reader,
	&amd_smi_csv_reader,
	&turbostat_reader,
	&table_reader,
	&prometheus_reader,
	&ldms_reader,
	&sadf_reader,
	&general_reader,
	&text_reader,
	NULL,
};
/* clang-format on */

const struct reader *reader_named(const char *name)
{
	for (const struct reader *const *reader = readers; *reader; reader++)
		if (!strcmp((*reader)->name, name))
			return *reader;
	return NULL;
}

void file_find_job(struct file_info *file)
{
	const struct name_parts *name = &file->name;
	struct slice given = slice_of(file->options->job ? file->options->job : "");
	uint64_t task;

	if (job_id_take(&given, &file->job)) {
		file->has_job = true;
	} else if (slice_to_u64(name->array, &file->job.number) &&
		   slice_to_u64(name->task, &task)) {
		/* sbatch gives a job that is in no array this task. */
		bool in_array = task < UINT32_MAX - 1;

		file->job.kind = in_array ? PART_TASK : PART_NONE;
		file->job.part = in_array ? (uint32_t)task : 0;
		file->has_job = true;
	} else {
		file->has_job =
			slice_to_u64(name->job.len ? name->job : name->array, &file->job.number);
	}
}

void file_find_labels(const struct file_info *file, label_list *out)
{
	const char *given = file->options ? file->options->labels : NULL;
	struct name_label label;

	for (struct slice rest = slice_of(given ? given : "");
	     slice_next(&rest, '\n', &label.text);)
		if (slice_cut(&label.text, '=', &label.name))
			vec_push(out, label);
	for (size_t i = 0; i < file->name.label_count; i++) {
		bool is_given = false;

		vec_each(other, out)
			is_given |= slice_eq(other->name, file->name.labels[i].name);
		if (!is_given)
			vec_push(out, file->name.labels[i]);
	}
}
