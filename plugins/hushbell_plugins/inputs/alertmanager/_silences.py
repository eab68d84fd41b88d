"""Alertmanager's silences, kept as Hushbell's own."""

import time
from typing import TYPE_CHECKING, Any

import msgspec

from hushbell import Call, NotFound, Refused
from hushbell_plugins.inputs.alertmanager import _matchers, _wire
from hushbell_plugins.inputs.alertmanager._matchers import Matcher

if TYPE_CHECKING:
    from starlette.responses import Response

Stored = dict[str, Any]

MOST_MATCHERS = 100


class _PostedSilence(msgspec.Struct, rename="camel"):
    matchers: list[Matcher]
    ends_at: _wire.Moment = None
    starts_at: _wire.Moment = None
    id: str | None = None
    created_by: str | None = None
    comment: str | None = None
    annotations: dict[str, str] | None = None


_POSTED = msgspec.json.Decoder(_PostedSilence)


def filters(call: Call) -> list[Matcher]:
    return [each for text in call.request.query_params.getlist("filter") for each in _matchers.parse(text)]


def left_out(call: Call, *states: str) -> set[str]:
    """Return the states that the query sets to false."""
    words = {name: call.request.query_params.get(name, "true").lower() for name in states}
    for name, word in words.items():
        if word not in ("true", "false", "1", "0"):
            raise Refused("%(name)s: expected true or false", name=name)
    return {name for name, word in words.items() if word in ("false", "0")}


async def list_silences(call: Call) -> list[dict[str, Any]]:
    """As in Alertmanager, a filter picks the silences that have that very matcher."""
    wanted, unwanted = set(filters(call)), left_out(call, "active", "expired", "pending")
    found = [each for each in await _stored(call) if wanted <= set(_matchers_of(each))]
    found.sort(key=lambda each: ("active", "pending", "ended").index(each["state"]))
    return [shown for shown in map(_shown, found) if shown["status"]["state"] not in unwanted]


async def get_silence(call: Call) -> dict[str, Any]:
    return _shown(await _find(call, call.request.path_params["id"]))


async def expire_silence(call: Call) -> "Response":
    await call.hub.act(
        "end_silence", {"id": call.request.path_params["id"]}, by=call.caller.actor if call.caller else None
    )
    return _wire.answer()


async def post_silence(call: Call) -> dict[str, str]:
    posted, now = _wire.read(call, _POSTED, _wire.SILENCE), time.time()
    old = await _find(call, posted.id) if posted.id else None
    body: dict[str, Any] = _times(posted, now) | {
        "created_by": (posted.created_by or "")[:200],
        "comment": (posted.comment or "")[:1000],
        "extra": {"annotations": posted.annotations or {}},
    }
    if old and posted.matchers == _matchers_of(old):
        body |= {name: old[name] for name in ("match", "channels", "discard")}
        body["extra"] = old["extra"] | body["extra"]
        if old["state"] == "pending":
            body["id"] = old["id"]
        elif old["state"] == "active" and "starts_at" not in body:
            body |= {"id": old["id"], "starts_at": old["starts_at"]}
    else:
        body["match"] = _match(posted.matchers)
        body["extra"]["matchers"] = msgspec.to_builtins(posted.matchers)
    # The new silence comes first, so that no alert slips out between the two.
    made = await call.hub.act("silence", body, by=call.caller.actor if call.caller else None)
    if old and old["id"] != made["id"]:
        await call.hub.act("end_silence", {"id": old["id"]}, by=call.caller.actor if call.caller else None)
    return {"silenceID": made["id"]}


def _times(posted: _PostedSilence, now: float) -> dict[str, Any]:
    start, end = _wire.seconds(posted.starts_at, "startsAt") or now, _wire.seconds(posted.ends_at, "endsAt")
    if end is None or end <= now:
        raise Refused("endsAt: it must be in the future")
    if start >= end:
        raise Refused("startsAt: it must be before endsAt")
    return {"ends_at": end, "starts_at": start} if start > now else {"ends_at": end}


def _match(matchers: list[Matcher]) -> dict[str, Any]:
    if len(matchers) > MOST_MATCHERS:
        raise Refused("matchers: over the limit of %(most)s matchers", most=MOST_MATCHERS)
    if not all(each.name for each in matchers):
        raise Refused("matchers: each needs a name")
    # Alertmanager lets a negative matcher stand alone.
    if not [each for each in matchers if not each.fits("") or not each.is_equal]:
        raise Refused("matchers: at least one must not match the empty string")
    return _matchers.to_match(matchers)


async def _stored(call: Call, **wanted: str) -> list[Stored]:
    """Silences that repeat or stand in the settings have no form in this API."""
    items = (await call.hub.act("silences", wanted))["items"]
    return [each for each in items if each["origin"] == "operator" and not (each["daily"] or each["weekdays"])]


async def _find(call: Call, name: str) -> Stored:
    found = await _stored(call, id=name)
    if not found:
        raise NotFound('no silence "%(id)s"', id=name[:64])
    return found[0]


def _matchers_of(silence: Stored) -> list[Matcher]:
    """`extra` can be written through Hushbell's own API too, so it counts only while it agrees with the match."""
    try:
        given = msgspec.convert(silence["extra"].get("matchers"), list[Matcher])
    except msgspec.ValidationError:
        given = []
    return given if given and _matchers.to_match(given) == silence["match"] else _matchers.describe(silence["match"])


def _shown(silence: Stored) -> dict[str, Any]:
    return {
        "id": silence["id"],
        "status": {"state": "expired" if silence["state"] == "ended" else silence["state"]},
        "matchers": _matchers_of(silence),
        "startsAt": silence["starts_at"],
        "endsAt": silence["ends_at"],
        "updatedAt": silence["updated_at"],
        "createdBy": silence["created_by"],
        "comment": silence["comment"],
        "annotations": silence["extra"].get("annotations", {}),
    }
