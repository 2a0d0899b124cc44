"""The one error that fastsum raises about its input."""


class InputError(ValueError):
    """A refusal of the user's input. The message gives the cause and the cure."""
