datadir = get_option('datadir')
docdir = datadir / 'doc/tallyfs'

install_data('../README.md', '../CHANGELOG.md', 'systemd/site.conf', install_dir: docdir)
install_subdir('../docs', install_dir: docdir)
install_subdir('../examples', install_dir: docdir, exclude_files: 'demo')
install_data('completion/tallyfs.bash', rename: 'tallyfs',
  install_dir: datadir / 'bash-completion/completions')
install_data('completion/_tallyfs', install_dir: get_option('zsh_completion_dir'))

foreach unit : ['tallyfs-follow@.service', 'tallyfs-mount@.service']
  configure_file(input: 'systemd' / unit + '.in', output: unit,
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: get_option('systemd_unit_dir'))
endforeach

man = get_option('man').require(meson.can_run_host_binaries(),
  error_message: 'the man pages are made by running tallyfs --help')
scdoc = find_program('scdoc', required: man, native: true)
if scdoc.found()
  make_page = find_program('man/make-page')
  foreach page, sources : {
    'tallyfs.1': [],
    'tallyfs-store.5': files('../docs/store.md', '../store/FORMAT.md'),
    'tallyfs.7': files('../docs/tree.md', '../docs/causes.md', '../docs/metrics.md'),
  }
    custom_target(page, input: 'man' / page + '.scd', output: page, depend_files: sources,
      command: [make_page, '@INPUT@', '@OUTPUT@', tallyfs, scdoc, meson.project_source_root()],
      install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[1])
  endforeach
endif
