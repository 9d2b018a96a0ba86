core_sources += files(
  'check.c',
  'check_queries.c',
  'check_report.c',
  'check_sources.c',
  'compact.c',
  'forget.c',
  'sample_times.c',
  'seal.c',
)
