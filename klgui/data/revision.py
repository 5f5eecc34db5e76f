"""Which rules a reader follows. Saved projects and models name theirs, and so reopen as they were made."""

from klgui.core.parameters import Parameter

READING = Parameter(
    "reading",
    "Reading rules",
    "1 and 2 read files as earlier releases did, which their projects and models ask for by themselves.",
    int,
    3,
    (),
    1,
    3,
)
