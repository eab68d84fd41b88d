"""Where strangers' processors stand in the chain, as `hushbell plugins` prints it."""

import json

from support.server import run

PLUGIN = """
from hushbell import Pass, Processor, hookimpl

@hookimpl
def hushbell_processors():
    return [type("Stranger", (Processor,), {{"process": lambda *_: Pass(), **each}}) for each in {places!r}]
"""


def chain(folder, anchors):
    """Two plugins each bring a processor with no anchor, and one on either side of each anchor and of their own."""
    (folder / "plugins").mkdir()
    for plugin in ("one", "two"):
        places = [{"name": plugin}] + [
            {"name": f"{plugin}_{side}_{anchor}", side: anchor}
            for anchor in [*anchors, plugin]
            for side in ("after", "before")
        ]
        (folder / "plugins" / f"{plugin}.py").write_text(PLUGIN.format(places=places))
    (folder / "hushbell.toml").write_text('plugins.folder = "plugins"')
    listed = run(folder, "plugins", "--json")
    assert listed.returncode == 0, listed.stderr
    return json.loads(listed.stdout)["chain"]
