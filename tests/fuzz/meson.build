source_root = '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root())

targets = static_library('targets',
  'archive.c',
  'ingest.c',
  'path.c',
  'reader.c',
  'segment.c',
  'stores.c',
  'support.c',
  'targets.c',
  'templates.c',
  'vocabulary.c',
  c_args: source_root, dependencies: core, build_by_default: false)

test('fuzz', executable('replay', 'replay.c', link_with: targets, c_args: source_root,
  dependencies: core, build_by_default: false), timeout: 300)

# tools/fuzz builds this, with clang.
executable('fuzzer', 'libfuzzer.c', link_with: targets, link_args: '-fsanitize=fuzzer',
  dependencies: core, build_by_default: false)
