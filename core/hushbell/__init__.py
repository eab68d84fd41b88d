"""Hushbell's public API. A plugin imports this, `hushbell.cli`, `.http`, `.replay` and `.testing`, and nothing else."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hushbell._config.secrets import Secrets
    from hushbell._plugins.guard import PluginFailed, guarded
    from hushbell._spec.actor import Acted, Actor, Directory, Role
    from hushbell._spec.alert import Alert, Errand, Gathering, Held, Standing
    from hushbell._spec.channel import Abilities, Channel, ChannelSettings, Limiter, LimiterContext, Limits, Pause, Rate
    from hushbell._spec.context import Context, OpenAlerts
    from hushbell._spec.event import Event, Kind, Receipt, Severity
    from hushbell._spec.hooks import hookimpl, hookspec
    from hushbell._spec.hours import Hours
    from hushbell._spec.match import Match, MatchIndex
    from hushbell._spec.mistakes import cause_of
    from hushbell._spec.notification import (
        Broken,
        Button,
        Link,
        Mention,
        Notification,
        Outcome,
        Post,
        Rejected,
        Retry,
        Sent,
    )
    from hushbell._spec.options import Duration, Names, Options, SettingsPath, Time, Wait, Zone, configure, unknown_name
    from hushbell._spec.picture import Picture
    from hushbell._spec.processor import Identity, Processor, ProcessorSettings, action
    from hushbell._spec.reason import HushbellError, NotFound, Reason, Refused, SettingsError, Unavailable
    from hushbell._spec.settings import InputSettings, Rule, Settings, SourceSettings
    from hushbell._spec.state import State
    from hushbell._spec.text import mask_numbers, without_colours, without_logins, without_passwords
    from hushbell._spec.times import NEVER, format_duration, format_time, parse_duration, parse_time
    from hushbell._spec.verdict import Drop, Hold, Merge, Pass, Rewrite, Verdict
    from hushbell._state.codec import decode_json, encode_json
    from hushbell_app.spec.history import History, Page
    from hushbell_app.spec.hub import Call, Caller, Hub, Input, Route, Task
    from hushbell_app.spec.line import Line
    from hushbell_app.spec.pages import PagePart, Visit, WebPage
    from hushbell_app.spec.settings_file import Change, FormField, SettingsFile, SettingsForm, Unwritable
    from hushbell_app.text import charset_of, printable
    from hushbell_plugins.collectors.spec import Collected, Collector, CollectorSettings
    from hushbell_plugins.enrich.spec import Enricher, EnricherSettings, Enrichment, Question
else:
    # The quickest to import come first, so that a command loads only what it uses.
    _SPECS = "reason text times picture event options mistakes match hours settings alert actor verdict"
    _MODULES = [
        "hushbell_app.text",
        *(f"hushbell._spec.{each}" for each in f"{_SPECS} notification channel state context processor hooks".split()),
        *("hushbell._state.codec", "hushbell._plugins.guard", "hushbell._config.secrets"),
        *(f"hushbell_app.spec.{each}" for each in ("line", "history", "settings_file", "hub", "pages")),
        *("hushbell_plugins.collectors.spec", "hushbell_plugins.enrich.spec"),
    ]

    def __getattr__(name: str) -> object:
        """Import a public name when it is first asked for."""
        for module in map(import_module, _MODULES if name in __all__ else ()):
            if name in vars(module):
                return globals().setdefault(name, vars(module)[name])
        raise AttributeError(f"module 'hushbell' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "NEVER", "Abilities", "Acted", "Actor", "Alert", "Broken", "Button", "Call", "Caller", "Change", "Channel",
    "ChannelSettings", "Collected", "Collector", "CollectorSettings", "Context", "Directory", "Drop", "Duration",
    "Enricher", "EnricherSettings", "Enrichment", "Errand", "Event", "FormField", "Gathering", "Held", "History",
    "Hold", "Hours", "Hub", "HushbellError", "Identity", "Input", "InputSettings", "Kind", "Limiter", "LimiterContext",
    "Limits", "Line", "Link", "Match", "MatchIndex", "Mention", "Merge", "Names", "NotFound", "Notification",
    "OpenAlerts", "Options", "Outcome", "Page", "PagePart", "Pass", "Pause", "Picture", "PluginFailed", "Post",
    "Processor", "ProcessorSettings", "Question", "Rate", "Reason", "Receipt", "Refused", "Rejected", "Retry",
    "Rewrite", "Role", "Route", "Rule", "Secrets", "Sent", "Settings", "SettingsError", "SettingsFile", "SettingsForm",
    "SettingsPath", "Severity", "SourceSettings", "Standing", "State", "Task", "Time", "Unavailable", "Unwritable",
    "Verdict", "Visit", "Wait", "WebPage", "Zone", "action", "cause_of", "charset_of", "configure", "decode_json",
    "encode_json", "format_duration", "format_time", "guarded", "hookimpl", "hookspec", "mask_numbers",
    "parse_duration", "parse_time", "printable", "unknown_name", "without_colours", "without_logins",
    "without_passwords",
]  # fmt: skip
