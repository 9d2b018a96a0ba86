program_sources += files(
  'adapter.c',
  'files.c',
  'listings.c',
  'mounts.c',
  'permissions.c',
  'request.c',
  'server.c',
  'signals.c',
  'sweeper.c',
  'tuning.c',
)

# This needs no libfuse, and so has a unit test.
core_sources += files('inodes.c', 'overflow.c')
