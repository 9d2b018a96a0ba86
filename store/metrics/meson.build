core_sources += files(
  'run.c',
  'values.c',
)
