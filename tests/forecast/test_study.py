import numpy as np
import pandas as pd
import pytest

import finloom


def test_the_planted_move_comes_the_day_after_the_first_close_that_knew(planted, run, tmp_path):
    options = ["--before", 2, "--after", 2, "--events", "events.csv", "--report", "study.html"]
    printed = run("study", "upgrades", "--store", planted.database.name, *options).stdout
    lines = {line.split()[0]: line.split()[1:] for line in printed.splitlines()[3:8]}
    abnormal = {int(day): float(cells[0].rstrip("%")) for day, cells in lines.items()}
    assert abnormal.pop(1) == pytest.approx(1.5, abs=0.25) and max(map(abs, abnormal.values())) < 0.25
    assert [line[:10] for line in printed.splitlines() if "more than chance" in line] == ["The 2 days"]
    assert len(pd.read_csv(tmp_path / "events.csv")) > 200
    assert "Cumulative abnormal return" in (tmp_path / "study.html").read_text(encoding="utf-8")


def test_neighbours_are_those_known_at_the_event(build):
    """A's customer B moves after each of A's misses. So does C, but it is known as a customer only at the end."""
    random = np.random.default_rng(0)
    days = pd.bdate_range("2020-01-06", periods=300, name="date")
    returns = pd.DataFrame(
        random.normal(0, 0.005, (300, 20)), days, pd.Index(list("ABCDEFGHIJKLMNOPQRST"), name="ticker")
    )
    returns.iloc[31:280:10, 1:3] -= 0.04
    facts = [("A", "misses", "eps", day + pd.Timedelta(hours=hour)) for day in days[30:280:10] for hour in (9, 30)]
    facts += [("A", "supplies", "B", days[5]), ("A", "supplies", "C", days[-1])]
    store = build(
        prices=(1 + returns).cumprod().stack().rename("close").reset_index(),
        facts=pd.DataFrame(facts, columns=["subject", "relation", "object", "published_at"]),
    )
    study = finloom.study(store, "misses", neighbours="customers", before=2, after=3)
    assert list(study.events["ticker"]) == ["B"] * 25
    last = study.table.iloc[-1]
    assert last["low"] < -0.038 < last["high"] < -0.02
    assert abs(finloom.study(store, "misses", concept="EPS", before=2, after=3).events["after"].mean()) < 0.015
    with pytest.raises(finloom.NotEnoughData, match="the store has 50 such facts, but knew of no other stock"):
        finloom.study(store, "misses", neighbours="sector")
    with pytest.raises(finloom.UsageError, match="Choose from"):
        finloom.study(store, "miss")
