"""The ways in which an engine call ends early."""

from collections.abc import Sequence

from klgui.core.diagnostics import Diagnostic, Fix, SetOption


class KlguiError(ValueError):
    """A problem that the user can mend. The text names the place and the cause, in plain words."""

    def __init__(self, text: str, code: str = "bad_input", fix: Fix | None = None, file: str = "") -> None:
        self.diagnostic = Diagnostic(code, "error", text, fix, file)
        super().__init__(self.diagnostic.sentence)

    @classmethod
    def of(cls, diagnostic: Diagnostic) -> "KlguiError":
        fix = diagnostic.fix
        if diagnostic.code == "ambiguous_input" and isinstance(fix, SetOption):
            return AmbiguousInputError(diagnostic.text, fix.key, fix.choices, diagnostic.file)
        return cls(diagnostic.text, diagnostic.code, fix, diagnostic.file)


class AmbiguousInputError(KlguiError):
    """Input with more than one reading. The setting `key`, given one of `choices`, settles it."""

    def __init__(self, question: str, key: str, choices: Sequence[str], file: str = "") -> None:
        fix = SetOption(key, tuple(choices), advice="Settle it with {flag}")
        super().__init__(question, "ambiguous_input", fix, file)


class Cancelled(Exception):
    """The user cancelled the job."""
