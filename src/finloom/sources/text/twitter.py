"""Tweets as versions 1.1 and 2 of the API and an account's archive give them."""

import re
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]
RETWEET = re.compile(r"RT @\w+: ")
EPOCH = 1288834974657  # an id holds the milliseconds since then, above its lowest 22 bits


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(value: Any) -> list[Json]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _author(tweet: Any) -> Any:
    return dig(tweet, "user", "screen_name") or dig(tweet, "author", "username")


def _whole_text(tweet: Json) -> Any:
    longer = dig(tweet, "note_tweet", "text") or dig(tweet, "extended_tweet", "full_text")
    return longer or tweet.get("full_text") or tweet.get("text")


def tweet_cells(tweet: Json) -> Json:
    """What a tweet's nested fields say, under Finloom's names for columns."""
    text, source = _whole_text(tweet), tweet
    references = (other for other in objects(tweet.get("referenced_tweets")) if other.get("type") == "retweeted")
    original = tweet.get("retweeted_status") or next(references, None)
    # A retweet's own text is cut short. It keeps its prefix, which is what marks it as a copy.
    if isinstance(original, dict) and (whole := _whole_text(original)):
        prefix = RETWEET.match(str(text))
        text, source = f"{prefix[0] if prefix else f'RT @{_author(original) or 0}: '}{whole}", original
    entities = dig(source, "extended_tweet", "entities") or source.get("entities")
    tags = objects(dig(entities, "symbols") or dig(entities, "cashtags"))
    number = str(tweet.get("id_str") or tweet.get("id") or "")
    cells = {
        "text": text,
        "id": number,
        "author": _author(tweet),
        "ticker": [tag.get("text") or tag.get("tag") for tag in tags],
    }
    # Version 2 gives a tweet's time only if it was asked for.
    if "edit_history_tweet_ids" in tweet and "created_at" not in tweet and re.fullmatch(r"\d{15,19}", number):
        cells["published_at"] = (int(number) >> 22) + EPOCH
    return {name: value for name, value in cells.items() if value}


def page_tweets(page: Json) -> Iterator[Json]:
    """The tweets of a response of version 2, with the authors and retweeted tweets that it lists apart."""
    users, tweets = (
        {str(i.get("id")): i for i in objects(dig(page, "includes", kind))} for kind in ("users", "tweets")
    )
    for tweet in objects(page["data"]):
        references = [tweets.get(str(other.get("id")), {}) | other for other in objects(tweet.get("referenced_tweets"))]
        author = {"author": users[key]} if (key := str(tweet.get("author_id"))) in users else {}
        is_tweet = "author_id" in tweet or "result_count" in (page.get("meta") or ())
        yield tweet | author | ({"referenced_tweets": references} if references or is_tweet else {})
