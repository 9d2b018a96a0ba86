core_sources += files(
  'check.c',
  'check_report.c',
  'check_sources.c',
  'compact.c',
)
