core_sources += files(
  'compact.c',
)
