"""What reading has to tell the user, gathered so that one attempt shows every problem."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches

from storecast.errors import InputError

EXAMPLES = 3
_MAX_PROBLEMS = 20


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Record an InputError, and go on after the block."""
        try:
            yield
        except InputError as error:
            self.problems.append(str(error))

    def error(self) -> InputError:
        problems = list(dict.fromkeys(self.problems))
        if len(problems) == 1:
            return InputError(problems[0])
        lines = [f"{len(problems)} problems in the data:", *(f"- {p}" for p in problems[:_MAX_PROBLEMS])]
        if len(problems) > _MAX_PROBLEMS:
            lines.append(f"and {len(problems) - _MAX_PROBLEMS} more.")
        return InputError("\n".join(lines))


def quoted(value: object) -> str:
    """A cell as a message shows it: short, and with control characters spelled out."""
    text = "" if value is None else str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def nearest(name: str, names: Iterable[str]) -> str | None:
    """The one of `names` that is most like `name`, whatever the case."""
    spelled = {each.casefold(): each for each in names}
    return next((spelled[close] for close in get_close_matches(name.casefold(), spelled, 1, 0)), None)


def some(examples: Sequence[str], count: int | None = None, shown: int = EXAMPLES) -> str:
    """The first few of `count` things."""
    rest = (len(examples) if count is None else count) - len(examples[:shown])
    return ", ".join(examples[:shown]) + (f" and {rest:,} more" if rest > 0 else "")
