core_sources += files(
  'facts.c',
  'live_part.c',
  'removal_summary.c',
  'counter/filter_block.c',
  'counter/value.c',
  'counter/value_index.c',
  'job/claim.c',
  'job/job_id.c',
  'job/output_path.c',
  'job/sluid.c',
  'job/span.c',
  'job/state.c',
)
