"""The core's actions on channels."""

from hushbell._alerts.actions import Handler
from hushbell._delivery.limits import Paused
from hushbell._delivery.outcomes import Outcomes
from hushbell._delivery.planner import Planner
from hushbell._spec.event import OPERATOR
from hushbell._spec.options import Options, unknown_name
from hushbell._spec.reason import NotFound, Reason, Refused
from hushbell._state.codec import Answer, encode
from hushbell._state.world import Cause, World


class Named(Options):
    name: str


class Tested(Named):
    sent: bool
    detail: Reason | str


def channel_actions(world: World, planner: Planner, outcomes: Outcomes) -> dict[str, Handler]:
    channels = world.config.channels

    def known(request: Named) -> str:
        if request.name not in channels:
            raise NotFound(unknown_name(Reason("channel"), request.name, channels))
        return request.name

    def listing(request: Options, cause: Cause) -> Answer:
        return {"items": [outcomes.status(name) for name in channels], "next": None}

    def test(request: Named, cause: Cause) -> Answer:
        message = planner.test_message(known(request))
        if isinstance(message, Paused):
            raise Refused(message.reason)
        world.audit("channel_test", cause.actor or OPERATOR, Reason("a test was sent to %(name)s", name=request.name))
        return {"notification": encode(message).decode()}

    def tested(request: Tested, cause: Cause) -> Answer:
        outcomes.tested(known(request), request.sent, request.detail)
        return {}

    return {"channels": (Options, listing), "test_channel": (Named, test), "channel_tested": (Tested, tested)}
