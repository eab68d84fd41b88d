"""ntfy's API for publishing, and what its clients ask before they publish."""

from functools import partial

from hushbell import Input, Route, hookimpl
from hushbell_plugins.inputs.ntfy import _server
from hushbell_plugins.inputs.ntfy._publish import publish, publish_json, withdraw


@hookimpl
def hushbell_inputs() -> list[Input]:
    route = partial(Route, access="ingest", token=_server.token_in_query, error=_server.error)
    send, sequence = ["POST", "PUT"], "/{topic}/{sequence_id}"
    routes = [
        route(["GET"], "/v1/health", _server.health, "ntfy: health", access="own"),
        route(["GET"], "/v1/version", _server.version, "ntfy: the version, which is not found", access="own"),
        route(["GET"], "/v1/account", _server.account, "ntfy: the token's account"),
        route(["POST"], "/v1/account/token", _server.account_token, "ntfy: the token that the request came with"),
        *(route(send, root, publish_json, "ntfy: publish as JSON") for root in ("", "/")),
        route(send, "/{topic}", publish, "ntfy: publish", cut_body=True),
        *(route(["GET"], f"/{{topic}}/{verb}", publish, "ntfy: publish") for verb in ("publish", "send", "trigger")),
        route(send, sequence, publish, "ntfy: update a message", cut_body=True),
        route(["DELETE"], sequence, withdraw, "ntfy: delete a message"),
        *(route(["PUT"], f"{sequence}/{verb}", withdraw, "ntfy: clear a message") for verb in ("clear", "read")),
        *(
            route(["GET"], f"/{{topic}}/{form}", _server.subscribe, "ntfy: subscribe, which is forbidden")
            for form in ("auth", "json", "sse", "raw")
        ),
    ]
    return [Input("ntfy", routes, prefix="/in/ntfy")]
