"""Errors that are shown to the user as one message, without a traceback, and the exit status of every command."""

import errno
from enum import IntEnum

OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class ExitStatus(IntEnum):
    DONE = 0
    GATE_FAILED = 1
    REFUSED = 2
    PROJECT_CHANGED = 3
    UNANSWERED = 4


class Refusal(Exception):
    """The request cannot be carried out. The message names the cause and the next step."""

    status = ExitStatus.REFUSED


class Unanswered(Refusal):
    """The request was sound, but something that the answer needs is missing or broken."""

    status = ExitStatus.UNANSWERED


def explain(error: OSError) -> str:
    """With the next step, where the cause tells it."""
    if error.errno in OUT_OF_ROOM:
        return f"{error}. Make room there. TMPDIR and ASSERTIVA_HOME choose where Assertiva works."
    if error.errno in (errno.EACCES, errno.EROFS):
        return f"{error}. Check its permissions. TMPDIR and ASSERTIVA_HOME choose where Assertiva works."
    return str(error)
