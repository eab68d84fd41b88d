"""Errors whose text is meant for the person who caused them."""

from pydantic import ValidationError

from hushbell._spec.reason import Reason


class HushbellError(Exception):
    """A mistake that is shown as one message, without a traceback."""

    @property
    def reason(self) -> str:
        """The message, still a `Reason` if it was given as one."""
        return self.args[0] if len(self.args) == 1 and type(self.args[0]) is Reason else str.__str__(str(self))


class SettingsError(HushbellError):
    """The settings, or a plugin that they name, cannot be used."""


class Refused(HushbellError, ValueError):
    """An event or an action is not accepted. The text names the cause."""


class NotFound(Refused):
    """An action names something that does not exist."""


class Unavailable(HushbellError):
    """Nothing can be stored just now; the sender should try again."""


def explain(error: ValidationError, place: str = "") -> str:
    """One line per mistake, each naming its place. Values are left out, as they may be secrets."""
    lines = []
    for mistake in error.errors(include_input=False, include_url=False):
        path = place + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in mistake["loc"])
        text = mistake["msg"].removeprefix("Value error, ")
        lines.append(f"{path.lstrip('.')}: {text}" if path else text)
    return "\n".join(lines)
