"""Why a page has no tree."""


class BadPage(Exception):
    """A page that cannot be read. Its text is the reason."""
