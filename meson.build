project('tallyfs', 'c',
  version: '0.2.0',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
fuse = dependency('fuse3', version: '>=3.10')
add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64',
  '-DFUSE_USE_VERSION=' + (fuse.version().version_compare('>=3.12') ? '312' : '35'),
  '-DTALLYFS_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
    '-Wno-missing-field-initializers', '-mpopcnt', '-ftree-vectorize', '-fvect-cost-model=dynamic',
    '-fno-semantic-interposition'),
  language: 'c')

add_project_link_arguments(cc.get_supported_link_arguments('-Wl,-z,now'), language: 'c')

includes = include_directories('store', '.')
libraries = [
  cc.find_library('bz2', has_headers: 'bzlib.h'),
  cc.find_library('m'),
  cc.find_library('stemmer', has_headers: 'libstemmer.h'),
  dependency('libarchive'),
  dependency('liblzma'),
  dependency('libpcre2-8'),
  dependency('libutf8proc'),
  dependency('libxxhash', version: '>=0.8'),
  dependency('libzstd'),
  dependency('lmdb'),
  dependency('threads'),
  dependency('zlib'),
]

systemd = dependency('libsystemd', version: '>=246', required: get_option('journal'))
if systemd.found()
  libraries += declare_dependency(dependencies: systemd, compile_args: '-DHAVE_LIBSYSTEMD')
endif

# Everything but FUSE and the command line, so that tests can link it.
core_sources = []
program_sources = []
subdir('store')
subdir('fs')
core = declare_dependency(
  link_with: static_library('core', core_sources, include_directories: includes,
    dependencies: libraries),
  include_directories: includes,
  dependencies: libraries)

subdir('tools')
tallyfs = executable('tallyfs', program_sources, dependencies: [core, fuse],
  install: true)

subdir('packaging')
if get_option('tests')
  subdir('tests')
endif
