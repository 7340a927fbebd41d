"""The SEC's company list, submissions, filings and company facts."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import cached_property
from typing import Any

from finloom.ingest.pull.client import Client, Unavailable
from finloom.ingest.pull.folder import Folder
from finloom.schema.errors import InputError, UsageError
from finloom.schema.inputs import Problem
from finloom.schema.names import ticker_key

WEBSITE, API = "https://www.sec.gov", "https://data.sec.gov"
FORMS = ("8-K", "10-Q", "10-K", "6-K", "20-F", "40-F")
EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
CIK = re.compile(r"(?:CIK:?)?(\d{1,10})", re.IGNORECASE)
ACCESSION, PAGE = re.compile(r"\d{10}-\d\d-\d{6}"), re.compile(r"CIK\d{10}-submissions-\d+\.json")
SUBMISSION_END = re.compile(rb"</(?:SEC|IMS)-DOCUMENT>")


def checked_contact(contact: str | None) -> str:
    """In the ASCII that a header can hold."""
    words = " ".join(unicodedata.normalize("NFKD", contact or "").encode("ascii", "ignore").decode().split())
    if not (EMAIL.search(words) and words.isprintable()):
        raise UsageError(
            "The SEC asks who is fetching. Give your own name and e-mail address, as in "
            '--contact "Name name@example.com", or set FINLOOM_CONTACT.'
        )
    return words


@contextmanager
def _about(url: str) -> Iterator[None]:
    """Errors name the address, and so does a reply that is not what EDGAR documents."""
    try:
        yield
    except InputError as error:
        hint = " The SEC refuses a contact that it does not accept, and too many requests from one network."
        raise type(error)(f"{url}: {error}{hint if ' 403 ' in str(error) else ''}") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{url}: the reply is not the JSON that EDGAR serves there.") from None


def _listed(page: dict[str, Any]) -> list[tuple[date, str, str]]:
    """A page's filings by day, form and accession number.

    `acceptanceDateTime` is not used. It ends in Z, but its hours are New York's; each filing's header has the time.
    """
    days = map(date.fromisoformat, page["filingDate"])
    return list(zip(days, page["form"], page["accessionNumber"], strict=True))


class Edgar:
    def __init__(self, client: Client, folder: Folder, contact: str, base_url: str | None) -> None:
        self._client, self._folder, self._contact = client, folder, contact
        self._website, self._api = base_url or WEBSITE, base_url or API

    def _json(self, url: str, place: str, name: str, key: str) -> Any:
        def check(content: bytes) -> Any:
            value = json.loads(content)
            value[key].items()
            return value

        with _about(url):
            return self._folder.refresh(self._client, url, f"sec/{place}", name, check=check, contact=self._contact)

    @cached_property
    def ciks(self) -> dict[str, int]:
        """By ticker, from the company list, which this fetches."""
        url = f"{self._website}/files/company_tickers.json"
        try:
            rows = self._json(url, "companies", "company_tickers.json", "0").values()
            with _about(url):
                return {ticker_key(row["ticker"]): int(row["cik_str"]) for row in rows}
        except InputError as error:
            raise Unavailable(str(error)) from None

    def _cik(self, name: str) -> int:
        if number := CIK.fullmatch(name):
            return int(number[1])
        if ticker_key(name) not in self.ciks:
            raise InputError("the SEC's list has no such ticker. It holds only today's; give the CIK instead.")
        return self.ciks[ticker_key(name)]

    def company(self, name: str) -> tuple[int, Any]:
        cik = self._cik(name)
        url = f"{self._api}/submissions/CIK{cik:010}.json"
        return cik, self._json(url, f"CIK{cik:010}/submissions", "submissions.json", "filings")

    def fundamentals(self, name: str) -> None:
        cik, _ = self.company(name)
        url = f"{self._api}/api/xbrl/companyfacts/CIK{cik:010}.json"
        self._json(url, f"CIK{cik:010}/companyfacts", "companyfacts.json", "facts")

    def filings(self, name: str, since: date, forms: Sequence[str]) -> None:
        cik, submissions = self.company(name)
        with _about(f"{self._api}/submissions/CIK{cik:010}.json"):
            listed = _listed(submissions["filings"]["recent"])
            pages = [p["name"] for p in submissions["filings"].get("files", []) if p["filingTo"] >= str(since)]
        for page in filter(PAGE.fullmatch, pages):
            with _about(url := f"{self._api}/submissions/{page}"):
                listed += _listed(json.loads(self._client.get(url, contact=self._contact).content or b""))
        for day, form, accession in sorted(set(listed), reverse=True):
            if day >= since and (form in forms or form.removesuffix("/A") in forms) and ACCESSION.fullmatch(accession):
                self._filing(cik, accession)

    def _filing(self, cik: int, accession: str) -> None:
        """The full submission, since only it has the acceptance time and the exhibits."""
        path = self._folder.path / "sec" / f"CIK{cik:010}" / "filings" / f"{accession}.txt.gz"
        if path.exists():
            self._folder.wanted[path] = None
            return
        url = f"{self._website}/Archives/edgar/data/{cik}/{accession}.txt"
        try:
            with _about(url):
                content = self._client.get(url, contact=self._contact).content or b""
                if not SUBMISSION_END.search(content[-1000:]):
                    raise InputError("the reply is not a whole submission.")
        except Unavailable:
            raise
        except InputError as error:
            self._folder.problems.append(Problem(accession, None, str(error)))
        else:
            self._folder.save(path, content)
