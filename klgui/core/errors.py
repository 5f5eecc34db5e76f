"""The ways in which an engine call ends early."""

from collections.abc import Sequence


class KlguiError(ValueError):
    """A problem that the user can mend. The message names the place and the cause, in plain words."""


class AmbiguousInputError(KlguiError):
    """Input with more than one reading. The setting `key`, given one of `choices`, settles it."""

    def __init__(self, question: str, key: str, choices: Sequence[str]) -> None:
        super().__init__(f"{question} Settle it with " + " or ".join(f"--set {key}={c}" for c in choices))
        self.question = question
        self.key = key
        self.choices = tuple(choices)


class Cancelled(Exception):
    """The user cancelled the job."""
