"""What `n_components` asks for."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Integral, Real

from factoscope.aliases import Components
from factoscope.core.retention_rules import RULES, Scree, for_share
from factoscope.core.solvers import Wanted
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.model.chance import recommend

Rule = Callable[[Scree], int | None]

_SYNONYMS = {"cattell": "elbow", "scree": "elbow", "horn": "parallel", "parallel_analysis": "parallel"}
_SYNONYMS |= {"velicer": "map", "brokenstick": "broken_stick"}


def wanted_axes(n_components: Components, scree: Callable[[], Scree] | None = None) -> Wanted:
    """A count, or a rule on all the eigenvalues. Until `scree` is known, a rule asks for them all."""
    if n_components is None:
        return len
    if isinstance(n_components, Integral) and not isinstance(n_components, bool) and int(n_components) >= 1:
        return int(n_components)
    rule = _read_rule(n_components)
    if scree is None:
        return len
    blank, counts = scree(), dict[bytes, int]()

    def count(values: Floats) -> int:
        # Solvers ask more than once, and a rule may have drawn random tables to answer.
        if (key := values[: blank.rank].tobytes()) not in counts:
            # The gaps of a wide table leave some inertia beyond the eigenvalues that its rows give.
            short = values[: blank.rank].sum() < blank.total * (1 - 1e-6)
            total = blank.total if short else float(values.sum())
            found = rule(replace(blank, values=values[: blank.rank], total=total))
            if found is None and short and rule is not RULES["map"]:
                found = blank.rank
            if found is None:
                raise DataError(
                    say(
                        "The rule {n_components!r} does not apply to this analysis. Use 'auto', or give "
                        "n_components a number; choose_dimensions shows the rules that apply.",
                        n_components=n_components,
                    )
                )
            counts[key] = max(found, 1)
        return counts[key]

    return count


def _read_rule(n_components: Components) -> Rule:
    share: object = n_components
    if isinstance(n_components, str):
        name = re.sub(r"[\s-]+", "_", n_components.strip().lower())
        if name == "auto":
            return lambda scree: recommend(scree).count
        if rule := RULES.get(_SYNONYMS.get(name, name)):
            return rule
        if percent := re.fullmatch(r"(\d+(?:\.\d+)?)_?%", name):
            share = float(percent[1]) / 100
    if isinstance(share, Real) and not isinstance(share, Integral) and 0 < float(share) <= 1:
        return partial(for_share, share=float(share))
    raise DataError(
        say(
            "n_components must be a whole number from 1, a share of the inertia such as 0.8 or '80%', None, "
            "'auto' or one of the rules {names}; not {n_components!r}.",
            names=", ".join(map(repr, RULES)),
            n_components=n_components,
        )
    )
