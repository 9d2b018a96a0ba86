core_sources += files(
  'characters.c',
  'grow.c',
  'normalise.c',
  'select.c',
  'tokenizer.c',
  'trainer.c',
  'trie.c',
  'vocabulary.c',
  'word_counts.c',
  'words.c',
)
