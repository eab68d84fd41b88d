"""A stand-in for a Discord webhook."""

import itertools
import json

from support.stand_in import LARGEST_PICTURE, Refusal, StandIn, has_a_dot

WEBHOOK = "1234567890/s3cret-token_x"


def _refuse(status, code):
    raise Refusal(status, {"code": code, "message": "Refused"})


class DiscordStandIn(StandIn):
    """`messages` are as they stand, by id. The channel has one thread, 77."""

    def __init__(self):
        self.messages, self._numbers = {}, itertools.count(100)
        super().__init__()

    def settings(self, query=""):
        return {"type": "discord", "url": f"https://discord.com/api/webhooks/{WEBHOOK}{query}", "api_url": self.url}

    @property
    def posts(self):
        return list(self.messages.values())

    @property
    def rings(self):
        return [message for message in self.posts if not message.get("flags", 0) & 4096]

    def handle(self, seen, path, fields):
        webhook, _, id = path.removeprefix("/webhooks/").partition("/messages/")
        if webhook != WEBHOOK:
            _refuse(404, 10015)
        if fields.get("thread_id", "77") != "77":
            _refuse(400, 10003)
        fields |= json.loads(fields.pop("payload_json", "{}"))
        if seen.method == "PATCH":
            if id not in self.messages or self.messages[id].get("thread_id") != fields.get("thread_id"):
                _refuse(404, 10008)
            self.messages[id] |= fields | _shown(self.messages[id] | fields)
            return {"id": id}
        id = str(next(self._numbers))
        self.messages[id] = fields | _shown(fields)
        if fields.get("wait") != "true":
            raise Refusal(204, b"")
        return {"id": id}


def _shown(fields):
    """The one `embed`, the `buttons`, and the `picture` that the embed shows."""
    [embed], rows = fields["embeds"], fields["components"] if fields.get("with_components") == "true" else []
    buttons = [button for row in rows for button in row["components"]]
    if len(fields.get("files[0]", b"")) > LARGEST_PICTURE:
        _refuse(413, 40005)
    if (
        len(embed.get("title", "")) > 256
        or len(embed.get("description", "")) > 4096
        or not all(1 <= len(row["components"]) <= 5 for row in rows)
        or not all(b["style"] == 5 and len(b["label"]) <= 80 and len(b["url"]) <= 512 for b in buttons)
        or not all(has_a_dot(button["url"]) for button in buttons)
    ):
        _refuse(400, 50035)
    files = {f"attachment://{each['filename']}": fields["files[0]"] for each in fields.get("attachments", [])}
    image = embed.get("image", {}).get("url")
    return {"embed": embed, "buttons": buttons, "picture": files.get(image, image)}
