source_root = '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root())

targets = static_library('targets',
  'archive.c',
  'fields.c',
  'index.c',
  'ingest.c',
  'output.c',
  'path.c',
  'reader.c',
  'segment.c',
  'stores.c',
  'support.c',
  'targets.c',
  'templates.c',
  'vocabulary.c',
  c_args: source_root, dependencies: core, build_by_default: false)

sanitized = get_option('b_sanitize') == 'none' ? [] : ['-DSANITIZED']
test('fuzz', executable('replay', 'replay.c', link_with: targets, c_args: [source_root, sanitized],
  dependencies: core, build_by_default: false), timeout: 300)

# Tracing comparisons of bytes and of UBSan's pointers takes half the time, and teaches little.
fuzzer_args = ['-fsanitize=fuzzer']
foreach hook : ['cmp1', 'const_cmp1', 'cmp8', 'const_cmp8']
  fuzzer_args += '-Wl,--wrap=@0@,--defsym=__wrap_@0@=ignore_comparison'.format(
    '__sanitizer_cov_trace_' + hook)
endforeach

# tools/fuzz builds this, with clang.
executable('fuzzer', 'libfuzzer.c', link_with: targets, link_args: fuzzer_args,
  dependencies: core, build_by_default: false)
