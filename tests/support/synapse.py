"""A real Matrix homeserver, on loopback, that talks to no other."""

import json
import secrets
from urllib.parse import quote

from support import free_port
from support.installed import Daemon, installed

CLIENT = "/_matrix/client/v3"
PLENTY = {"per_second": 1000, "burst_count": 1000}


class Synapse(Daemon):
    def __init__(self, folder):
        program, port = installed("synapse-1.163.2", "synapse_homeserver"), free_port()
        self.host = f"127.0.0.1:{port}"
        listener = {"port": port, "bind_addresses": ["127.0.0.1"], "type": "http"}
        settings = {
            "server_name": "localhost",
            "listeners": [listener | {"resources": [{"names": ["client"]}]}],
            "database": {"name": "sqlite3", "args": {"database": ":memory:"}},
            "media_store_path": str(folder / "media"),
            "max_upload_size": "100K",
            "signing_key": f"ed25519 test {secrets.token_hex(22)[:43]}",
            "macaroon_secret_key": secrets.token_hex(),
            "report_stats": False,
            "federation_domain_whitelist": [],
            "send_federation": False,
            "trusted_key_servers": [],
            "enable_registration": True,
            "enable_registration_without_verification": True,
            "bcrypt_rounds": 4,
            "caches": {"sync_response_cache_duration": 0},
            "rc_login": {"address": PLENTY, "account": PLENTY, "failed_attempts": PLENTY},
            "rc_joins": {"local": PLENTY},
            "rc_invites": {"per_room": PLENTY, "per_user": PLENTY, "per_issuer": PLENTY},
        } | dict.fromkeys(("rc_message", "rc_registration", "rc_room_creation", "rc_joins_per_room"), PLENTY)
        (folder / "homeserver.yaml").write_text(json.dumps(settings))
        super().__init__([program, "-c", "homeserver.yaml"], folder, f"http://{self.host}", "/_matrix/client/versions")

    def user(self, name):
        return User(self, f"{name}{secrets.token_hex(4)}")

    def room(self, bot=None, **options):
        """A new room of a new person, to which a bot is invited."""
        return Room(self, bot or self.user("bell"), self.user("ana"), options)


class User:
    def __init__(self, server, name):
        self.server, self.name, self.password = server, name, "p@ss/word s3cret"
        account = {"username": name, "password": self.password, "auth": {"type": "m.login.dummy"}}
        made = server.http.post(f"{CLIENT}/register", json=account).raise_for_status().json()
        self.id, self.token = made["user_id"], made["access_token"]

    def request(self, method, path, **options):
        answer = self.server.http.request(method, path, headers={"Authorization": f"Bearer {self.token}"}, **options)
        assert answer.is_success, answer.text
        return answer

    def call(self, method, path, **options):
        return self.request(method, CLIENT + path, **options).json()


class Room:
    """A room as its `person` sees it. `url` is for a channel's settings."""

    def __init__(self, server, bot, person, options):
        self.bot, self.person = bot, person
        self.id = person.call("POST", "/createRoom", json={"invite": [bot.id]} | options)["room_id"]
        self.url = f"matrix://{bot.token}@{server.host}/{self.id}"
        self.path = f"/rooms/{quote(self.id)}"

    @property
    def events(self):
        """All messages, edits included."""
        page = self.person.call("GET", f"{self.path}/messages", params={"dir": "f", "limit": 1000})
        return [event for event in page["chunk"] if event["type"] == "m.room.message" and event["content"]]

    @property
    def posts(self):
        """What a client shows: each message's latest content, by its event id."""
        shown = {}
        for event in self.events:
            relation = event["content"].get("m.relates_to", {})
            if relation.get("rel_type") != "m.replace":
                shown[event["event_id"]] = event["content"]
            elif relation["event_id"] in shown:
                shown[relation["event_id"]] = event["content"]["m.new_content"]
        return shown

    @property
    def rings(self):
        """The messages for which the server's push rules notified the person."""
        found = self.person.call("GET", "/notifications", params={"limit": 500})["notifications"]
        return [each for each in found if each["room_id"] == self.id and each["event"]["type"] == "m.room.message"]

    def react(self, event_id, emoji, by=None):
        relation = {"m.relates_to": {"rel_type": "m.annotation", "event_id": event_id, "key": emoji}}
        path = f"{self.path}/send/m.reaction/{secrets.token_hex(8)}"
        return (by or self.person).call("PUT", path, json=relation)["event_id"]

    def delete(self, event_id):
        self.person.call("PUT", f"{self.path}/redact/{quote(event_id)}/{secrets.token_hex(8)}", json={})

    def download(self, mxc):
        return self.person.request("GET", f"/_matrix/client/v1/media/download/{mxc.removeprefix('mxc://')}").content
