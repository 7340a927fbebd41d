import pytest

from finloom.forecast.stance.levels import read_levels, side_of_levels


def read(text):
    return " ".join(f"{level.role[0]}{level.value:g}" for level in read_levels(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Entry: 101.5, target 110, stop loss at $98.", "e101.5 t110 s98"),
        ("ENTRY @ 1.0850 | TP1 1.0900 | TP2: 1.0950 | SL 1.0800", "e1.085 t1.09 t1.095 s1.08"),
        ("Target 1: 45\nTarget 2 = 50\nStop-loss - 39.5", "t45 t50 s39.5"),
        ("🎯 Targets: 27,500, 28,000 and 29k 🛑 Stop 👉 26.2K", "t27500 t28000 t29000 s26200"),
        ("Targets:\n1) 0.52\n2) 0.58\nStop: 0.44", "t0.52 t0.58 s0.44"),
        ("Buy zone 27-28k, take profit at 31000", "e27000 e28000 t31000"),
        ("Entry price: 1,0850 target 1.234,5", "e1.085 t1234.5"),
        ("Short $TSLA at 420 with a stop above 435", "e420 s435"),
        ("Sell stop 1.2345, SL 1.24", "e1.2345 s1.24"),
        ("Buy at 100, sell at 120", "e100"),
        ("I want to buy at 5, target 7, stop 4", "e5 t7 s4"),
        ("Price target raised from $150 to $175", "t175"),
        ("PT $12 by Friday", "t12"),
        ("Entry 50, 1:3 risk to reward", "e50"),
        ("Stop 95, 200 EMA is close", "s95"),
        ("Target 2 is at 60", "t60"),
        ("Stop 2 ATR under the low, target 15%, or a target of 20-30 pips", ""),
        ("Target 1 hit! TP 2 reached. T3 next", ""),
        ("It won't stop at 100. Don't buy at 90", ""),
        ("Target 2023 earnings, the inflation target of 2, a revenue target of $5 billion", ""),
        ("Stop at the 0.618 fib, entry at 9:30, target 9/15, stop below the 200 MA", ""),
        ("Entry 25 700", ""),
        ("Entry 25\u202f700, stop 1'940.5, target 110'16", ""),
        ("Stop\u00a0Loss:\u00a095 Take  Profit : 110", "s95 t110"),
        ("Targets: 110,120,130. TP 1100,1200. Stop 100,000,000", "t110 t120 t130 t1100 t1200 s1e+08"),
        ("Entry 100, targets 110,120", "e100 t110 t120"),
        ("Entry 105k, target 110,120", "e105000 t110120"),
        ("Entry 27.500, target 29k, stop 26.900", "e27500 t29000 s26900"),
        ("Entry 1,0850, target 1,095", "e1.085 t1.095"),
        ("Entry 147.250, stop 146.8", "e147.25 s146.8"),
        ("Targets: 1. 105 2. 110", "t105 t110"),
        ("BUY EURUSD 1.0850 SL 1.0800", "e1.085 s1.08"),
        ("GOLD SELL NOW 2035-2038\nTP1 2030", "e2035 e2038 t2030"),
        ("Buy Gold at 1950", "e1950"),
        ("Bought 500, target 20. Short 20 more", "t20"),
        ("Next stop $15.50", "t15.5"),
        ("Sold at 53. Pity those who bought at 60. Our target from 35 was hit", ""),
        ("Stop $2 below entry, target 5 dollars away", ""),
        ("Up 30 pts 40 minutes in. Buy 100 shares. Bought at 3pm. Short from 2021 highs", ""),
        ("Support 100, resistance 120, RSI 30", ""),
        ("Target: open. Stop:\n\n1. Wait for the close", ""),
    ],
)
def test_only_stated_prices_are_read(text, expected):
    assert read(text) == expected


def test_offsets_are_those_of_the_number():
    text = "🚀 Entry $1,250.50, target 1.4k"
    assert [text[level.start : level.end] for level in read_levels(text)] == ["1,250.50", "1.4k"]


@pytest.mark.parametrize(
    ("text", "side"), [("entry 10 tp 12", 1), ("tp 80 sl 95", -1), ("entry 10 tp 12 sl 11", 0), ("tp 12", 0)]
)
def test_levels_tell_the_side(text, side):
    assert side_of_levels(read_levels(text)) == side
