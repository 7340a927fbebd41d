import json
import zipfile
from datetime import UTC, datetime

import pytest

AT = datetime(2021, 3, 15, 12, 30, tzinfo=UTC)
ID = str((int(AT.timestamp() * 1000) - 1288834974657) << 22)
WHOLE = "$HLDN &amp; Bolt are to merge, they say"
TAGS = {"symbols": [{"text": "hldn"}]}
V1 = {"created_at": "Mon Mar 15 12:30:00 +0000 2021", "id_str": ID, "source": "<a>Web</a>"}
STREAMED = {"text": "$HLDN &amp;…", "extended_tweet": {"full_text": WHOLE, "entities": TAGS}}
V2 = {"id": ID, "edit_history_tweet_ids": [ID], "text": WHOLE, "entities": {"cashtags": [{"tag": "HLDN"}]}}
ARCHIVED = [{"tweet": V1 | {"full_text": WHOLE, "entities": TAGS}}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", [V1 | STREAMED]),
        ("a.json", json.dumps({"statuses": [ARCHIVED[0]["tweet"]], "search_metadata": {}}, indent=2)),
        ("a.json", f'{{"data": [\n{json.dumps(V2)}\n]}}'),
        ("tweets.js", "window.YTD.tweets.part0 = " + json.dumps(ARCHIVED, indent=2)),
        ("a.jsonl", [{"data": [V2], "meta": {"result_count": 1}}, {"meta": {"result_count": 0}}]),
        ("a.json", [{"data": V2 | {"created_at": AT.isoformat(), "text": "cut", "note_tweet": {"text": WHOLE}}}]),
        ("a.csv", f'tweet_id,post_date,body,ticker_symbol\n{ID},{AT.timestamp():.0f},"{WHOLE}",HLDN\n'),
    ],
)
def test_a_tweet_reads_the_same_from_every_export(load, write, name, content):
    found = load(write(name, content))
    [post] = found.documents
    assert (post.text, post.published.at, post.id) == ("$HLDN & Bolt are to merge, they say", AT, ID)
    assert (post.tickers, post.source, post.genre, found.problems) == (("HLDN",), "twitter", "post", [])


def test_a_retweet_has_its_prefix_the_whole_text_and_its_own_time(load, write):
    first = STREAMED | {"created_at": "Sun Mar 14 01:00:00 +0000 2021", "user": {"screen_name": "ann"}}
    retweet = {"text": "RT @ann: $HL…", "author_id": "5"}
    v1 = V1 | retweet | {"retweeted_status": first, "user": {"screen_name": "bob"}}
    v2 = {
        "data": [V2 | retweet | {"referenced_tweets": [{"type": "retweeted", "id": "1"}]}],
        "includes": {"tweets": [V2 | {"id": "1"}], "users": [{"id": "5", "username": "bob"}]},
    }
    for export in v1, v2:
        [post] = load(write("a.jsonl", [export])).documents
        assert (post.text, post.author, post.published.at) == (
            "RT @ann: $HLDN & Bolt are to merge, they say",
            "bob",
            AT,
        )


def test_the_private_parts_of_an_archive_are_not_read(load, write):
    found = load(write("direct-messages.js", 'window.YTD.direct_messages.part0 = [{"message": {"text": "secret"}}]'))
    assert (found.documents, found.problems) == ([], [])


def test_stocktwits(load, write):
    message = {"id": 7, "body": "don&#39;t", "created_at": "2021-03-15T12:30:00Z", "user": {"username": "ann"}}
    message |= {"source": {"id": 1}, "symbols": [{"symbol": "HLDN"}], "entities": {"sentiment": {"basic": "Bearish"}}}
    untagged = message | {"entities": {"sentiment": None}}
    for content in [{"symbol": {"symbol": "HLDN"}, "messages": [message, untagged]}], [message, untagged]:
        posts = load(write("a.json", content)).documents
        assert [post.label for post in posts] == ["Bearish", None]
        assert {(p.text, p.tickers, p.author, p.source, p.published.at) for p in posts} == {
            ("don't", ("HLDN",), "ann", "stocktwits", AT)
        }


def test_tagged_posts_with_no_header(load, write):
    content = 'Bullish,"$HLDN up,\n$5 &amp; more"\nBearish\nBearish, text\nBullish,"open\nBullish,x\n'
    found = load(write("a.csv", content))
    posts = [(post.label, post.text, post.tickers) for post in found.documents]
    assert posts == [("Bullish", "$HLDN up,\n$5 & more", ("HLDN",)), ("Bearish", "text", ())]
    assert [problem.row for problem in found.problems] == [3, 5]


def test_kaggles_tweets_take_their_tickers_from_the_file_beside_them(load, write, tmp_path):
    files = [
        write("all/Tweet.csv", f"tweet_id,writer,post_date,body\n{ID},ann,1615811400,a\n5,bob,1615811400,b\n"),
        write("all/Company_Tweet.csv", f"tweet_id,ticker_symbol\n{ID},NA\n{int(ID) + 1},BOLT\n{ID},HLDN\n"),
    ]
    with zipfile.ZipFile(tmp_path / "archive.zip", "w") as archive:
        for file in files:
            archive.write(file, file.name)
    for path in "all", "archive.zip":
        found = load(tmp_path / path)
        assert ([post.tickers for post in found.documents], found.problems) == ([("NA", "HLDN"), ()], [])


def test_only_a_home_exchanges_prefix_is_dropped(load, write):
    path = write("a.jsonl", [{"text": "a", "symbol": "NASDAQ:HLDN,NSE:TCS"}])
    assert load(path).documents[0].tickers == ("HLDN", "NSE:TCS")
    assert load(path, market_zone="Asia/Kolkata").documents[0].tickers == ("HLDN", "TCS")


@pytest.mark.parametrize(
    ("folder", "count", "genre", "labels"),
    [
        ("stockemotions", 7999, "post", {"bullish", "bearish"}),
        ("stocktwits-bullish-bearish-2020", 10_965, "post", {"Bullish", "Bearish"}),
        ("tradingview-ideas-sample", 123, "analysis", {None}),
    ],
)
def test_real_posts(load, data, folder, count, genre, labels):
    found = load(data / folder)
    assert (len(found.documents), found.problems) == (count, [])
    assert {(post.genre, post.label) for post in found.documents} == {(genre, label) for label in labels}
