"""Generated sites to fit the learner's model on. Start at `sites.generate`.

`data/` holds the subjects and their words, all model-written. `plans` says what each site is to teach, `writer` and
`pages/` make its pages, and `projects` and `seeds` give what a user would bring to it.
"""
