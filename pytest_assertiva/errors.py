"""Errors that are shown to the user as one message, without a traceback."""


class Refusal(Exception):
    """The request cannot be carried out. The message names the cause and the next step."""
