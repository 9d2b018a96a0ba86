check = dependency('check', required: false)

# Each name is a file NAME_test.c that defines unit_add().
suites = [
  'base',
  'block',
  'columns',
  'db',
  'hostlist',
  'index',
  'ingest',
  'inodes',
  'input',
  'json',
  'level',
  'miner',
  'model',
  'normal',
  'rank_label',
  'stamp',
  'stats',
  'table',
  'text',
  'time',
  'value_columns',
  'verify',
  'wordpiece',
]

# Optional real data.
shared_data = '-DSHARED_DATA="@0@"'.format(meson.project_source_root() / '../shared/data')

if check.found()
  harness = static_library('harness', 'unit.c', dependencies: [core, check])
  foreach name : suites
    test(name, executable(name + '_test', name + '_test.c', link_with: harness,
      c_args: shared_data, dependencies: [core, check], build_by_default: false), timeout: 300)
  endforeach
endif
