"""The released home of `analyze` and `Study`."""

from factoscope.workflow.frame_analysis import analyze
from factoscope.workflow.study import Study

__all__ = ["Study", "analyze"]
