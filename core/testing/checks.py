"""Runs named checks, and reports together all that failed."""

import traceback
from collections.abc import Callable

__tracebackhide__ = True  # so that pytest shows the advice, and not this file

Check = Callable[[], object]
"""Its name is the check's name, and its docstring says how to mend a failure."""


class ConformanceError(AssertionError):
    """A component breaks its contract."""

    def __init__(self, subject: str, failures: dict[str, str]) -> None:
        lines = [f"- {name}: {problem}" for name, problem in failures.items()]
        super().__init__("\n".join([f"{subject} breaks its contract.", *lines]))
        self.failures = failures
        """What went wrong and what to fix, by the name of each check that failed."""


class Fault(Exception):
    """What a check saw."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Fault(problem)


def run_checks(subject: str, first: Check, *others: Check) -> None:
    """The others run only if `first` passes, since they would merely repeat its failure."""
    failures, cause = {}, None
    for check in (first, *others):
        try:
            check()
        except Exception as error:
            problem = str(error)
            if not isinstance(error, Fault):
                cause = cause or error
                place = traceback.extract_tb(error.__traceback__)[-1]
                problem = f"{type(error).__name__} in {place.name}: {error}"
            fix = " ".join((check.__doc__ or "").split())
            failures[check.__name__] = f"{problem}\n  Fix: {fix}"
            if check is first:
                break
    if failures:
        raise ConformanceError(subject, failures) from cause
