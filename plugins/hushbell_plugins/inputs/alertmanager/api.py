"""The Alertmanager API v2, for Prometheus, amtool and dashboards."""

import time
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from hushbell import Call, Input, Route, Unavailable, format_time, hookimpl
from hushbell_plugins.inputs.alertmanager import _ingest, _queries, _silences, _wire

if TYPE_CHECKING:
    from starlette.responses import Response

API_OF = "0.28.0"  # clients choose their dialect by this version of Alertmanager

_STARTED = time.time()
_CONFIG = (
    "# This is Hushbell; its own settings do the routing.\nroute:\n  receiver: default\nreceivers:\n- name: default\n"
)


async def _status(call: Call) -> dict[str, Any]:
    """amtool crashes on a missing field."""
    blank = dict.fromkeys(("buildUser", "buildDate", "goVersion"), "")
    return {
        "cluster": {"status": "disabled", "peers": []},
        "versionInfo": {"version": API_OF, "branch": "hushbell", "revision": version("hushbell"), **blank},
        "config": {"original": _CONFIG},
        "uptime": format_time(_STARTED),
    }


async def _probe(call: Call) -> "Response":
    from starlette.responses import PlainTextResponse

    if not call.hub.healthy():
        raise Unavailable("Hushbell is failing; see /healthz")
    return PlainTextResponse("OK")


@hookimpl
def hushbell_inputs() -> list[Input]:
    route = partial(Route, error=_wire.error)
    read, change = partial(route, role="viewer"), partial(route, role="responder")
    routes = [
        route(["POST"], "/api/v2/alerts", _ingest.post_alerts, "Alertmanager: submit alerts", "ingest"),
        read(["GET"], "/api/v2/alerts", _queries.list_alerts, "Alertmanager: the open alerts"),
        read(["GET"], "/api/v2/alerts/groups", _queries.list_groups, "Alertmanager: alerts by name and channel"),
        read(["GET"], "/api/v2/receivers", _queries.list_receivers, "Alertmanager: the channels"),
        read(["GET"], "/api/v2/silences", _silences.list_silences, "Alertmanager: the silences"),
        change(["POST"], "/api/v2/silences", _silences.post_silence, "Alertmanager: add or update a silence"),
        read(["GET"], "/api/v2/silence/{id}", _silences.get_silence, "Alertmanager: one silence"),
        change(["DELETE"], "/api/v2/silence/{id}", _silences.expire_silence, "Alertmanager: end a silence"),
        route(["GET"], "/api/v2/status", _status, "Alertmanager: the version", "ingest"),
        route(["GET", "HEAD"], "/-/healthy", _probe, "Alertmanager: the health probe", "ingest"),
        route(["GET", "HEAD"], "/-/ready", _probe, "Alertmanager: the readiness probe", "ingest"),
    ]
    return [Input("alertmanager", routes, settings=_ingest.ApiSettings)]
