"""Each site's wrapper over a run: when it is learned and from what, what it reads, and whether that can be trusted."""
