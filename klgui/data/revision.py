"""Which rules a reader follows. Saved projects and models name theirs, and so reopen as they were made."""

from klgui.core.parameters import Parameter

READING = Parameter(
    "reading",
    "Reading rules",
    "1 reads files as the first release did, which its projects and models ask for by themselves.",
    int,
    2,
    (),
    1,
    2,
)
