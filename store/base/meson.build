core_sources += files(
  'alloc.c',
  'buf.c',
  'cache.c',
  'cancel.c',
  'error.c',
  'escape.c',
  'intern.c',
  'slice.c',
  'sorter.c',
  'spool.c',
  'units.c',
)
