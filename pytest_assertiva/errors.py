"""Errors that are shown to the user as one message, without a traceback, and the exit status of every command."""

from enum import IntEnum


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
