"""Teaching the reader a site's own wording and factors. docs/teaching.md says how it works.

Only the light types are here, so that web processes can import them. The work is in `quick` and `full`.
"""

from ml_engine.teaching.lessons import Lesson, Mark, Progress, TeachingError

__all__ = ["Lesson", "Mark", "Progress", "TeachingError"]
