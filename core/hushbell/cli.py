"""For plugins that bring commands: reaching the server, reading the settings, and printing as `hushbell` does."""

from hushbell_app.terminal.client import Client, with_client
from hushbell_app.terminal.editing import LocalSettings, with_server_or_file
from hushbell_app.terminal.options import Loaded, config_option, json_option, load_settings
from hushbell_app.terminal.output import echo, local_time, print_json, print_table
from hushbell_app.terminal.speech import Speech, speech, with_speech
from hushbell_app.wording import as_worded

__all__ = [
    "Client", "Loaded", "LocalSettings", "Speech", "as_worded", "config_option", "echo", "json_option", "load_settings",
    "local_time", "print_json", "print_table", "speech", "with_client", "with_server_or_file", "with_speech",
]  # fmt: skip
