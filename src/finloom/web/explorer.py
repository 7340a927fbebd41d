"""A store as the server holds it: quick views of any date, and slow answers worked out once."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from loky import get_reusable_executor
from pandas import DataFrame

import finloom
from finloom.api.plain import rows_of
from finloom.api.store import Store
from finloom.api.tasks import TASKS
from finloom.api.view import View
from finloom.schema.errors import InputError, NotFound, check_choice
from finloom.web.jobs import Jobs
from finloom.web.reports import saved_reports

T = TypeVar("T")
LONGEST_PASTE = 100_000


def _forecast(path: Path, task: str, about: Sequence[str], as_of: str | None) -> DataFrame:
    store = finloom.open(path, create=False)
    if task == "stance":  # its arguments are files, which a request must never name
        return store.forecast(task, as_of=as_of, asset=about[0] if about else None)
    return store.forecast(task, *about, as_of=as_of)


class Explorer:
    """`reports` is the folder of saved reports, by default that of the store."""

    def __init__(self, store: Store, reports: Path | None = None) -> None:
        self.store, self._reports = store, reports or store.database.path.parent
        self._overviews, self._networks, self._forecasts = Jobs(kept=64), Jobs(kept=2), Jobs(kept=64)

    def close(self) -> None:
        pass

    def view(self, as_of: str | None = None) -> View:
        return self.store.as_of(as_of) if as_of else self.store

    def _slowly(self, jobs: Jobs, question: Hashable, view: View, work: Callable[[], T]) -> T:
        """A correction makes it another question, so that no answer from before it is ever given."""
        file = self.store.database.path.stat()
        asked = (question, view.instant, view.corrections().to_json(date_format="iso"))
        return jobs.answer(asked, (file.st_size, file.st_mtime_ns), work)

    def info(self, as_of: str | None = None) -> dict[str, Any]:
        view = self.view(as_of)
        return self._slowly(self._overviews, "info", view, view.info)

    def network(
        self, view: View, entity: str, *, concepts: bool = False, limit: int = 40, **filters: Any
    ) -> dict[str, Any]:
        """The entity's best supported claims as `edges`, and their ends as `nodes`. `filters` are those of `claims`."""
        centre = view.entity(entity)
        claims = view.claims(
            centre["entity"], concepts=concepts, by_period=False, order="sources", limit=limit, **filters
        )
        edges = list(rows_of(claims))
        nodes = {centre["entity"]: {name: centre[name] for name in ("entity", "name", "type", "ticker")}}
        for edge in edges:
            for end in ("subject", "object"):
                node = {"name": edge[end], "type": edge[f"{end}_type"], "ticker": edge[f"{end}_ticker"]}
                nodes.setdefault(edge[f"{end}_id"], {"entity": edge[f"{end}_id"], **node})
        return {"entity": centre, "nodes": list(nodes.values()), "edges": edges, "total": claims.attrs["total"]}

    def paths(
        self,
        one: str,
        other: str,
        as_of: str | None = None,
        *,
        hops: int = 4,
        count: int = 10,
        planned: bool = False,
        through: Sequence[str] = (),
    ) -> DataFrame:
        view = self.view(as_of)
        network = self._slowly(
            self._networks, (planned, *through), view, lambda: view.network(planned=planned, through=through)
        )
        return network.paths(one, other, hops=hops, count=count)

    def forecast(self, task: str, about: str | None = None, as_of: str | None = None) -> DataFrame:
        """Fitted in another process, since a model would hold the interpreter for seconds."""
        check_choice("task", task, TASKS)
        view, asked = self.view(as_of), [about] if about else []

        def work() -> DataFrame:
            pool = get_reusable_executor(max_workers=1)
            frame: DataFrame = pool.submit(_forecast, self.store.database.path, task, asked, as_of or None).result()
            return frame

        return self._slowly(self._forecasts, (task, about), view, work)

    def read(self, text: str, published_at: str | None = None) -> dict[str, Any]:
        """As `finloom.read`, with the store's own ontology and entity model."""
        from finloom.api.reading import read_with

        if len(text) > LONGEST_PASTE:
            raise InputError(f"The text is over {LONGEST_PASTE:,} characters. `finloom extract` reads longer ones.")
        return read_with(self.view().reader_settings(), text, published_at or None)

    def reports(self) -> list[dict[str, Any]]:
        return list(saved_reports(self._reports).values())

    def report(self, report_id: str) -> bytes:
        for path, report in saved_reports(self._reports).items():
            if report["id"] == report_id:
                return path.read_bytes()
        raise NotFound(f"No saved report has the id {report_id!r}. /api/reports lists them.")
