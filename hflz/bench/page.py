"""The report as one HTML page that loads nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from hflz.bench import plots, tables
from hflz.bench.standings import Standings
from hflz.bench.text import counted, printable

_MOST_SUITE_PLOTS = 20


def _image(svg: bytes) -> str:
    """As an image, a plot can run no script, and its identifiers cannot clash with those of another."""
    return "data:image/svg+xml;base64," + b64encode(svg).decode()


def as_page(standings: Standings, pairs: Sequence[tuple[str, str]]) -> str:
    """`pairs` are the contestants of each scatter plot."""
    suites = list(standings.suites.items()) if 1 < len(standings.suites) <= _MOST_SUITE_PLOTS else []
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8")).render(
        standings=standings,
        counted=counted,
        overview=tables.overview(standings),
        problems=tables.by_problem(standings),
        setup=tables.setup(standings),
        cacti=[
            (name, _image(plots.cactus(standings, keys, "svg", (7.5, None))))
            for name, keys in [("all suites", list(standings.problems)), *suites]
        ],
        scatters=[(*pair, _image(plots.scatter(standings, *pair, "svg", (3.6, None)))) for pair in pairs],
    )
