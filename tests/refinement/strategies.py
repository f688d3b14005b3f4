"""Running one strategy in this process, and having its evidence checked."""

import json

from hflz.certificate.checker import Checked, check
from hflz.frontend.loading import frontend_for, load
from hflz.race import strategies
from hflz.race.schedule import Row
from hflz_chc.engines.engine import Session
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source


def checked(text: str, backend: str, engine: str, side: str = "formula") -> Checked:
    """`text` is a formula if it starts with `%HES`, and a program otherwise."""
    name, command = ("p.hes", "solve") if text.startswith("%HES") else ("p.ml", "verify")
    source = Source(name, text)
    with unlimited():
        goal = load(frontend_for(source, None, command), source, {})
        (strategy,) = strategies.on_view(goal, goal.views()[0], [Row(backend, engine, 1, side)])
        return check(goal, json.loads(json.dumps(strategy.run(Session()))))
