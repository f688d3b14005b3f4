"""Models from text, decided in this process by one search and the checker."""

import json
from pathlib import Path

from hflz.certificate.checker import about_witness, check
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_systems import FRONTEND

MODELS = Path(__file__).parent.parent.parent / "examples" / "systems"


def load(text, **options):
    with unlimited():
        return FRONTEND.load(Source("m.model", text), options)


def goals(text, **options):
    return {part.name: part.goal for part in load(text, **options).parts({})}


def evidence(goal, search):
    (run,) = [each.run for each in goal.searches() if each.name == search]
    with unlimited():
        return json.loads(json.dumps(about_witness(run(0))))


def decide(goal, search="states"):
    return check(goal, evidence(goal, search)).holds
