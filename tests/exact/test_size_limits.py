import threading

import pytest
import sympy as sp

from factoscope import DataError
from factoscope.exact import Law, parse, time_limit


@pytest.mark.parametrize(
    "text",
    [
        "floor((e^9)!)",
        "(e^9)! > 1",
        "(700/3)!",
        "floor(e^4000)",
        "mod(e^4000; pi)",
        "mod(10^1000; √2)",
        "binomial(e^9; 150)",
        "binomial(e^99; e^50)",
        "exp(9999) exp(9999)",
        "exp(-exp(9))",
        "(p + e^9)!",
        "log(7^999 + 1; 3)",
        "(-2)^(e^9)",
    ],
)
def test_what_would_blow_up_is_refused_for_its_size(text):
    with pytest.raises(DataError, match=r"Cannot read(?!.*seconds)"):
        parse(text)


@pytest.mark.parametrize("text", ["floor((e^X)!)", "floor(e^(400X))", "mod(e^(400X); 3)", "(X^X)!"])
def test_so_is_what_blows_up_at_a_value(text):
    with pytest.raises(DataError, match=r"^(?!.*seconds)"):
        Law({9: 1}).expectation(text)


def test_any_other_work_is_stopped_in_any_thread(monkeypatch):
    def endless(value):
        while True:
            sp.factorint(91)

    def work():
        with pytest.raises(DataError, match="seconds") as refusal:
            Law.uniform(1, 2).expectation(endless)
        refusals.append(refusal)

    monkeypatch.setattr(time_limit, "MOST_SECONDS", 0.1)
    refusals = []
    work()
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    assert len(refusals) == 2
