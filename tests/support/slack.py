"""A stand-in for Slack's Web API and Socket Mode."""

import itertools
import json
import threading
from contextlib import suppress

import pytest

from support.stand_in import LARGEST_PICTURE, Refusal, StandIn, has_a_dot

TOKEN, APP_TOKEN = "xoxb-1-2-s3cret", "xapp-1-A0BELL-3-s3cret"
CHANNELS = {"C000000001": "ops", "C000000002": "private"}
ANA = {"id": "U0ANA", "username": "ana"}


def _refuse(error):
    raise Refusal(200, {"ok": False, "error": error})


class SlackStandIn(StandIn):
    """`messages` are as they stand, by `ts`. Each press goes to one of the `connections`, in turn."""

    def __init__(self):
        pytest.importorskip("slack_sdk")
        sockets = pytest.importorskip("websockets.sync.server")
        self.messages, self.files, self.answers, self.acknowledged, self.connections = {}, {}, [], [], []
        self._numbers, self.app_token, self.last_envelope = itertools.count(100), APP_TOKEN, ""
        self._sockets = sockets.serve(self._talk, "127.0.0.1", 0, close_timeout=1)
        threading.Thread(target=self._sockets.serve_forever, daemon=True).start()
        super().__init__()

    def settings(self, channel="#ops"):
        return {"type": "slack", "url": f"slack://{TOKEN}/{channel}", "api_url": self.url, "app_token": APP_TOKEN}

    @property
    def posts(self):
        return list(self.messages.values())

    @property
    def rings(self):
        """The messages that showed in the channel itself."""
        return [message for message in self.posts if "thread_ts" not in message or message["reply_broadcast"]]

    def press(self, message, label, channel=None):
        """Returns the id of the envelope."""
        [button] = [each for each in message["buttons"] if each["text"]["text"] == label]
        number, channel = next(self._numbers), channel or message["channel"]
        payload = {
            "type": "block_actions",
            "user": ANA,
            "channel": {"id": channel, "name": CHANNELS[channel].replace("private", "privategroup")},
            "container": {"type": "message", "message_ts": message["ts"], "channel_id": channel},
            "actions": [button | {"action_ts": f"{number}.1"}],
        }
        envelope = {"type": "interactive", "envelope_id": f"e{number}", "payload": payload}
        self.last_envelope = json.dumps(envelope)
        self.connections[number % len(self.connections)].send(self.last_envelope)
        return envelope["envelope_id"]

    def close(self):
        self._sockets.shutdown()
        super().close()

    def _talk(self, connection):
        from websockets.exceptions import ConnectionClosed

        self.connections.append(connection)
        with suppress(ConnectionClosed):
            connection.send(json.dumps({"type": "hello"}))
            for message in connection:
                self.acknowledged.append(json.loads(message)["envelope_id"])
        self.connections.remove(connection)

    def handle(self, seen, path, fields):
        if path.startswith("/upload/"):
            assert "Authorization" not in seen.headers
            if len(seen.body) > LARGEST_PICTURE:
                raise Refusal(413, b"")
            self.files[path.removeprefix("/upload/")] = {"data": seen.body}
            return b"OK"
        token = self.app_token if path == "/apps.connections.open" else TOKEN
        if seen.headers["Authorization"] != f"Bearer {token}":
            _refuse("invalid_auth")
        return {"ok": True} | getattr(self, path.replace("/", "_").replace(".", "_"))(fields)

    def _apps_connections_open(self, fields):
        return {"url": f"ws://127.0.0.1:{self._sockets.socket.getsockname()[1]}/link?ticket=s3cret"}

    def _chat_postMessage(self, fields):
        found = [id for id, name in CHANNELS.items() if fields["channel"] in (id, f"#{name}")]
        if not found:
            _refuse("channel_not_found")
        place = {"channel": found[0], "ts": f"1700000000.{next(self._numbers)}"}
        self.messages[place["ts"]] = fields | _shown(fields) | place
        return place

    def _chat_update(self, fields):
        if fields["channel"] not in CHANNELS:
            _refuse("channel_not_found")
        if fields["ts"] not in self.messages:
            _refuse("message_not_found")
        if len(fields["text"].encode()) > 4000:
            _refuse("msg_too_long")
        message = self.messages[fields["ts"]]
        message |= fields | _shown(message | fields)  # blocks that an edit leaves out stay
        return {}

    def _chat_postEphemeral(self, fields):
        self.answers.append((fields["channel"], fields["user"], fields["text"]))
        return {}

    def _files_getUploadURLExternal(self, fields):
        id = f"F{next(self._numbers)}"
        return {"file_id": id, "upload_url": f"{self.url}/upload/{id}"} if int(fields["length"]) else {}

    def _files_completeUploadExternal(self, fields):
        self.files[fields["files"][0]["id"]] |= {"channel": fields["channel_id"], "thread_ts": fields["thread_ts"]}
        return {}


def _shown(fields):
    """What a reader sees: `shown`, `links`, `buttons` and `image`."""
    blocks = {block["type"]: block for block in fields["blocks"]}
    pieces = blocks["rich_text"]["elements"][0]["elements"] if blocks else []
    buttons, image = blocks.get("actions", {}).get("elements", []), blocks.get("image", {}).get("image_url")
    if len(json.dumps(fields["blocks"], ensure_ascii=False)) > 13_000:
        _refuse("msg_blocks_too_long")
    if not all(piece["text"] for piece in pieces) or any(len(each["text"]["text"]) > 75 for each in buttons):
        _refuse("invalid_blocks")
    if image and not has_a_dot(image):
        _refuse("invalid_blocks")
    return {
        "shown": "".join(piece["text"] for piece in pieces) or fields["text"],
        "links": [piece["url"] for piece in pieces if piece["type"] == "link"],
        "buttons": buttons,
        "image": image,
    }
