"""Every route and page of the release is still served."""

import re

from release.surface import frozen


def test_every_route_is_still_routed(serve):
    """No token is sent, so a route that exists refuses or asks to sign in, and nothing is changed."""
    server = serve()
    del server.http.headers["Authorization"]

    def is_routed(route):
        method, path = route.split()
        answer = server.http.request(method, re.sub(r"\{.*?\}", "a1", path))
        nowhere = server.http.request(method, "/no/such/route")
        is_like_nowhere = (
            answer.status_code == 404
            and answer.headers["content-type"] == nowhere.headers["content-type"]
            and answer.content == nowhere.content
        )
        return answer.status_code != 405 and answer.status_code < 500 and not is_like_nowhere

    assert not any(map(is_routed, ["GET /made-up", "GET /api/v1/made-up", "DELETE /noise"]))
    assert [route for route in frozen("routes") if not is_routed(route)] == []
