program_sources += files(
  'browse.c',
  'cat.c',
  'command.c',
  'compact.c',
  'ingest.c',
  'learn.c',
  'ls.c',
  'main.c',
  'mount.c',
  'progress.c',
  'status.c',
  'unmount.c',
)
