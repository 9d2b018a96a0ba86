core_sources += files(
  'normal.c',
  'normal_scores.c',
  'normal_train.c',
  'normal_wording.c',
)
