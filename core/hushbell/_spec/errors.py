"""Errors whose text is meant for the person who caused them."""

from hushbell._spec.reason import Reason, reason_of


class HushbellError(Exception):
    """A mistake that is shown as one message, without a traceback. It takes a message and figures as `Reason` does."""

    def __init__(self, message: object = "", /, **figures: object) -> None:
        if message and type(message) is str:
            message = Reason(message, **figures) if figures else Reason.of(message)
        super().__init__(message)

    @property
    def reason(self) -> str:
        """The message, ready to be translated."""
        return reason_of(self)


class SettingsError(HushbellError):
    """The settings, or a plugin that they name, cannot be used."""


class Refused(HushbellError, ValueError):
    """An event or an action is not accepted. The text names the cause."""


class NotFound(Refused):
    """An action names something that does not exist."""


class Unavailable(HushbellError):
    """Nothing can be stored just now; the sender should try again."""
