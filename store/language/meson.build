core_sources += files(
  'language.c',
  'learn.c',
  'line_pieces.c',
  'normal.c',
  'normal_scores.c',
  'normal_train.c',
  'normal_wording.c',
  'piece_query.c',
)
