"""The data that a page embeds, in whatever form its framework writes it, as one tree that paths run on."""
