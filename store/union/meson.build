core_sources += files(
  'compare_files.c',
  'histories.c',
  'ids.c',
  'same_files.c',
  'union.c',
)
