core_sources += files(
  'live_part.c',
  'counter/filter_block.c',
  'counter/value.c',
  'counter/value_index.c',
  'job/claim.c',
  'job/job_id.c',
  'job/span.c',
  'job/state.c',
)
