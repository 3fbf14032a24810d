"""A language model reads a few pages, and its answers become seeds. Read course.py first."""

from untemplate.engine.learn.teacher.course import teach, teachable
from untemplate.engine.learn.teacher.grafting import with_earlier_lessons
from untemplate.engine.learn.teacher.naming import propose_fields
from untemplate.engine.learn.teacher.teacher import Teacher

__all__ = ["Teacher", "propose_fields", "teach", "teachable", "with_earlier_lessons"]
