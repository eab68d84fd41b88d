"""An event's picture: kept if it was uploaded, fetched if its source allows that, and otherwise passed on."""

from urllib.parse import unquote

from msgspec.structs import replace

from hushbell._spec.event import Event, is_web_address
from hushbell._spec.picture import Picture
from hushbell._spec.reason import Reason, Refused
from hushbell._spec.text import without_logins
from hushbell._state.records import Record
from hushbell._state.world import World

FETCH = "_picture"  # the name of its errands, whose request is an address
PATIENCE = 2.0  # then the alert is told without it


def may_fetch(event: Event, world: World) -> bool:
    source = world.config.settings.sources.get(event.source)
    path = unquote(event.image.partition("?")[0]).replace("\\", "/")
    return source is not None and event.image.startswith(source.images_from) and ".." not in path.split("/")


def as_stored(event: Event, world: World) -> Event:
    """Return the event without its file, and without the secrets in its picture's address."""
    return event.replace(upload=b"", image=without_logins(event.image, tokens=may_fetch(event, world)))


def take(world: World, alert: Record, event: Event) -> None:
    """Give the alert its event's picture, or start fetching that."""
    if event.upload:
        keep(world, alert, event.upload)
    elif not is_web_address(event.image):
        keep(world, alert, Reason("its address is not a web address"))
    elif world.errands.live and may_fetch(event, world):
        world.alerts.change(alert, image="")
        world.errands.start(FETCH, alert, event.image, world.now + PATIENCE)
    else:
        world.alerts.change(alert, image=without_logins(event.image), picture=None)


def keep(world: World, alert: Record, file: bytes | str) -> None:
    """Store a picture, or audit why there is none. An earlier event's picture goes either way."""
    try:
        if isinstance(file, str):
            raise Refused(file)
        picture = Picture.read(file)
    except Refused as refusal:
        world.alerts.change(alert, image="", picture=None)
        reason = Reason("its picture is not shown: %(cause)s", cause=world.config.redact(refusal.reason))
        world.audit("picture_failed", "core", reason, alert)
    else:
        world.journal.pictures.append((world.now, picture))
        world.alerts.change(alert, image="", picture=replace(picture, data=b""))
