"""What a server lets go of."""

import gc
import time

from hushbell._config.config import Config
from hushbell._state.world import World


def alive(kind, server):
    gc.unfreeze()
    gc.collect()
    found = [each for each in gc.get_objects() if type(each) is kind]
    gc.freeze()
    return sum(getattr(each, "config", each).folder == server.folder for each in found)


def test_reloads_keep_neither_the_old_settings_nor_the_old_alerts(hushbell_server):
    server = hushbell_server()
    for number in range(8):
        server.reload({"processors": {"dedup": {"window": number}}})
        server.send(title=f"Door {number}")
        time.sleep(0.25)  # the tasks follow the settings five times a second
    assert 1 <= alive(Config, server) <= 3
    assert 1 <= alive(World, server) <= 2
