"""Tell a retweet or a syndicated copy from an independent statement."""

import hashlib
import re

LEAD = re.compile(
    r"^(?:\s*(?:RT:? ?@\w+ ?:?|(?:UPDATE \d+|BRIEF|RPT|REFILE|CORRECTED|EXCLUSIVE) ?-"
    r"|[^.!?]{0,40}\(\w[\w ]{1,20}\) ?[-–—]+))+"
)
LINK = re.compile(r"https?:\S*|\bvia @\w+")
TAIL = re.compile(r"(?:\s+[#$@]\w+|\s+[-–—|]\s+[A-Z][\w.'’]*(?: [A-Z][\w.'’]*){0,3}\s*$)+\s*$")
NOT_LETTER = re.compile(r"[\W_]+")
# A retweet is cut short, so short texts are compared by their start. Long ones can share a standard opening.
SHORT, START = 400, 64


def copy_key(text: str) -> int:
    """The same for texts that differ only in what copying adds: a lead, links, trailing tags, case and punctuation."""
    bare = LINK.sub("", LEAD.sub("", text))
    letters = NOT_LETTER.sub("", (bare if len(text) > SHORT else TAIL.sub("", bare)).casefold()) or text
    compared = letters if len(text) > SHORT else letters[:START]
    return int.from_bytes(hashlib.blake2b(compared.encode(), digest_size=8).digest(), signed=True)
