import json
from dataclasses import asdict, replace
from types import SimpleNamespace

import pytest

from ponder.errors import FailedPrecondition
from ponder.settings import Settings
from ponder_evaluation.calibration.model import Calibration
from tests.support.hosted import hosted
from tests.support.town import DOCUMENTS


def test_the_shipped_calibration_is_for_the_default_models():
    assert Calibration.load().unfitted(Settings()) == []
    assert Calibration.load().unfitted(Settings(ponder_reader="local:other")) == ["PONDER_READER"]


@pytest.mark.parametrize("content", [None, "{", "[]", '{"models": {}, "weights": {}}'])
def test_a_file_that_is_no_calibration_is_named(tmp_path, content):
    path = tmp_path / "mine.json"
    if content:
        path.write_text(content)
    with pytest.raises(FailedPrecondition, match=r"PONDER_CALIBRATION names .*mine\.json"):
        Calibration.load(path)


def test_a_fit_without_a_set_learns_only_from_the_others_and_can_be_loaded(tmp_path):
    from benchmarks.fit.regressions import fit  # It loads scikit-learn.

    def rows(regression, example, calibration):
        return [({"opens": 1}, example.right), ({"opens": 0}, not example.right)]

    shipped = Calibration.load()
    sets = {right: [SimpleNamespace(right=right == "yes", weight=1)] for right in ("yes", "no")}
    _, without = fit(["unit"], rows, sets, shipped)
    (path := tmp_path / "no.json").write_text(json.dumps(asdict(without["no"])))
    loaded = Calibration.load(path)
    assert loaded.weights["unit"]["opens"] > 0 > without["yes"].weights["unit"]["opens"]
    assert loaded.weights["digest"] == shipped.weights["digest"]


async def test_models_that_it_was_not_fitted_for_give_no_probability_and_no_bold(tmp_path):
    shipped = Calibration.load()
    other = replace(shipped, models={**shipped.models, "ponder_reader": "local:other"})
    (path := tmp_path / "other.json").write_text(json.dumps(asdict(other)))
    async with hosted(tmp_path / "data", ponder_calibration=path) as ponder:
        await ponder.ingest(DOCUMENTS)
        run, _ = await ponder.ask("Who founded the Quince Bakery?")
    assert list(run.search.degraded) == ["calibration:unfitted"]
    assert "PONDER_READER" in run.usage.failures[0].message
    assert "Omar Reyes" in run.answer.text and "**" not in run.answer.text
    assert not run.answer.HasField("quality") and not run.search.agentic.HasField("confidence")
