import tomllib
from pathlib import Path

import pytest

from factoscope.cli import main

EXERCISES = tomllib.loads(Path(__file__).with_name("exercises.toml").read_text("utf-8"))["exercise"]


@pytest.mark.parametrize("exercise", EXERCISES, ids=lambda exercise: exercise["name"])
def test_an_exercise_goes_through_as_typed(exercise, tmp_path, capsys):
    command, *options = exercise["command"]
    if "table" in exercise:
        (tmp_path / "table.csv").write_text(exercise["table"], "utf-8")
        options.insert(0, str(tmp_path / "table.csv"))
    status, printed = main(["exact", command, *options]), capsys.readouterr()
    if "advice" in exercise:
        assert status == 2 and exercise["advice"] in printed.err
        status, printed = main(["exact", *exercise["rewritten"]]), capsys.readouterr()
    assert status == 0, printed.err
    assert [answer for answer in exercise["answers"] if answer not in printed.out] == []
