"""Checks that run on each publish."""

from untemplate.schemas.fields import Strict


class Check(Strict):
    name: str
