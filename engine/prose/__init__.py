"""Facts in running text. `learning` needs SciPy; `text` and `reading`, which extraction uses, do not."""
