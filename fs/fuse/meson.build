program_sources += files(
  'adapter.c',
  'files.c',
  'handshake.c',
  'listings.c',
  'mounts.c',
  'permissions.c',
  'request.c',
  'server.c',
  'signals.c',
  'snapshot_reaper.c',
  'tuning.c',
  'workers.c',
)

# This needs no libfuse, and so has a unit test.
core_sources += files('inodes.c')
