core_sources += files(
  'manuals.c',
)
