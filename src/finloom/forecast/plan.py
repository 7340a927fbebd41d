"""What a user asked to run, checked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from finloom.forecast.models import candidates
from finloom.forecast.protocols import Maker
from finloom.forecast.task import Task
from finloom.schema.errors import UsageError, check_choice

Progress = Callable[[str], None]


def _groups(task: Task, names: Sequence[str]) -> set[str]:
    """`graph` stands for all but the plain inputs."""
    given = {part.strip() for name in ([names] if isinstance(names, str) else names) for part in name.split(",")}
    for name in given:
        check_choice("group of features", name, dict.fromkeys([*task.inputs, "graph"]))
    if "graph" in given and "graph" not in task.inputs:
        given |= set(task.inputs) - set(task.plain_inputs)
    return given


@dataclass(frozen=True)
class Plan:
    """`models` are those to choose among. With a `window`, a fit sees only that many of the latest settled origins."""

    task: Task
    name: str
    models: Mapping[str, Maker]
    inputs: tuple[str, ...]
    window: int | None = None
    progress: Progress | None = None

    @classmethod
    def of(
        cls,
        task: Task,
        model: object = "auto",
        features: Sequence[str] = (),
        without: Sequence[str] = (),
        window: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        wanted = (_groups(task, features) or set(task.inputs)) - _groups(task, without)
        if not (inputs := tuple(name for name in task.inputs if name in wanted)):
            raise UsageError("--features and --without leave no group of features.")
        if task.needs_plain_inputs and not wanted.issuperset(task.plain_inputs):
            raise UsageError(f"{task.name} cannot do without the group {', '.join(task.plain_inputs)}.")
        if window is not None and window < task.least_history:
            raise UsageError(f"A window of {window} origins is too short: a model needs {task.least_history}.")
        models = candidates(task, model)
        name = "auto" if isinstance(model, str) and model == "auto" else next(iter(models))
        if name == "auto":
            models = {each: make for each, make in models.items() if task.can_choose(each, inputs)}
        return cls(task, name, models, inputs, window, progress)

    @property
    def all_inputs(self) -> list[str]:
        """The model's inputs and the baselines'."""
        return [name for name in self.task.inputs if name in (*self.inputs, *self.task.plain_inputs)]
