"""What a model found, in sentences: its own account, completed by the tools that suit any model."""

from factoscope.narrative.whole_account import findings

__all__ = ["findings"]
