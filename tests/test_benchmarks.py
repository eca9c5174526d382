"""The benchmark page says what was measured. Nothing here is timed."""

import sys
from importlib import import_module
from pathlib import Path

import pytest


@pytest.fixture
def page(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    return import_module("benchmarks.page")


@pytest.fixture
def timing(page):
    return import_module("benchmarks.timing")


def test_the_page_matches_the_measurements(page):
    text = page.PAGE.read_text(encoding="utf-8")
    assert page.render() == text
    assert all(f"<!-- {stage} -->" in text for stage in page.STAGES)


def test_a_stage_replaces_only_its_own_table(page, timing, monkeypatch, tmp_path):
    monkeypatch.setattr(page, "PAGE", tmp_path / "page.md")
    monkeypatch.setattr(page, "MEASUREMENTS", tmp_path / "measurements.csv")
    page.PAGE.write_text("<!-- l2 -->\n<!-- end -->\nProse\n<!-- large -->\n<!-- end -->\n")
    page.publish("l2", [timing.Row("stale", 1, "peer", 50, 0, target=25)])
    page.publish("large", [timing.Row("fit", 30, gigabytes=2.5, target=6)])
    page.publish("l2", [timing.Row("slow", 0.5, "peer", 12, 1e-9, target=25)])
    text = page.PAGE.read_text(encoding="utf-8")
    assert "| slow | 500 ms | peer | 12 s | 24.0× | 25×, **missed** | 1e-09 |" in text
    assert "| fit | 30 s | 2.50 GB | 6 GB, met |" in text
    assert "Prose" in text
    assert "stale" not in text


@pytest.mark.parametrize("difference", [1e-3, float("nan")])
def test_answers_that_differ_end_the_run(timing, difference):
    with pytest.raises(SystemExit, match="answers differ"):
        timing.agreement("case", difference, 1e-5)


def test_a_failed_command_ends_the_run(timing):
    with pytest.raises(SystemExit, match="broken"):
        timing.run_process([sys.executable, "-c", "raise SystemExit('bro' + 'ken')"])
