"""Traces as an SVG timing diagram: a column a state, a row a variable, and the actions between the columns."""

from collections.abc import Sequence
from fractions import Fraction
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from hflz.temporal.models.types import Plain
from hflz_systems.reports.display import Trace, equations, shown

_CHARACTER, _LINE, _ROW, _MARGIN = 7.4, 22, 46, 16
_MOST_COLUMNS = 200
_INK, _FAINT, _ACCENT, _LOOP = "#1f2933", "#d9dee5", "#1d63b8", "#fdf3d8"
_FILLS = ("#dbe9fa", "#dff2e1", "#fbe3dc", "#ebe2f7", "#d9f1f2", "#f6ecc9", "#e7e9ec")


def picture(traces: Sequence[tuple[str, Trace]]) -> str:
    """Each trace under its title."""
    root = Element(
        "svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "monospace", "font-size": "12", "fill": _INK}
    )
    _add(root, "rect", width="100%", height="100%", fill="white")
    width, height = 0.0, float(_MARGIN)
    for title, trace in traces:
        right, bottom = _draw(_add(root, "g", transform=f"translate({_MARGIN} {height:g})"), title, trace)
        width, height = max(width, right + 2 * _MARGIN), height + bottom + _MARGIN
    root.attrib.update(width=f"{width:.0f}", height=f"{height:.0f}", viewBox=f"0 0 {width:.0f} {height:.0f}")
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def _add(parent: Element, tag: str, text: str | None = None, **attributes: str | float) -> Element:
    spelled = {
        name.replace("_", "-"): value if isinstance(value, str) else f"{value:.1f}"
        for name, value in attributes.items()
    }
    element = SubElement(parent, tag, spelled)
    element.text = text and "".join(each if each.isprintable() else "?" for each in text)
    return element


def _draw(group: Element, title: str, trace: Trace) -> tuple[float, float]:
    """Returns its width and its height."""
    states = trace["states"][:_MOST_COLUMNS]
    actions, names = trace["actions"][: len(states) - 1], list(states[0])
    title = ", ".join([title, *equations(trace["unknowns"])])
    note = trace["note"] if len(states) == len(trace["states"]) else f"only the first {len(states)} states are drawn"
    left = _CHARACTER * (2 + max(map(len, ["state", *names])))
    texts = [*actions, *[shown(value) for state in states for value in state.values()], "00000"]
    column = _CHARACTER * (2 + max(map(len, texts)))
    top = 3 * _LINE
    right, bottom = left + column * len(states), top + _ROW * len(names)
    _add(group, "text", title, y=12, font_weight="bold")
    if trace["loop"] is not None and trace["loop"] < len(states):
        start = left + column * trace["loop"]
        _add(group, "rect", x=start, y=_LINE, width=right - start, height=bottom - _LINE, fill=_LOOP)
    _add(group, "text", "state", y=top - 8)
    for i in range(len(states)):
        x = left + column * i
        _add(group, "text", str(i), x=x + column / 2, y=top - 8, text_anchor="middle")
        _add(group, "line", x1=x, x2=x, y1=2 * _LINE, y2=bottom, stroke=_FAINT)
        if i:
            _add(group, "text", actions[i - 1], x=x, y=2 * _LINE - 6, text_anchor="middle", fill=_ACCENT)
    for i, name in enumerate(names):
        y = top + _ROW * i
        _add(group, "line", x1=0, x2=right, y1=y, y2=y, stroke=_FAINT)
        _add(group, "text", name, y=y + _ROW / 2 + 4)
        _row(_add(group, "g", transform=f"translate({left:g} {y})"), [state[name] for state in states], column)
    _add(group, "text", note, y=bottom + _LINE - 4)
    return max(right, _CHARACTER * max(len(title), len(note))), bottom + _LINE


def _row(group: Element, values: Sequence[Plain], column: float) -> None:
    """Numbers make a staircase, and other values a band with a colour for each."""
    if isinstance(values[0], bool) or shown(values[0])[0] not in "-0123456789":
        kinds = list(dict.fromkeys(values))
        for i, value in enumerate(values):
            fill = _FILLS[(1 if value else -1) if isinstance(value, bool) else kinds.index(value) % len(_FILLS)]
            _add(group, "rect", x=column * i + 1, y=10, width=column - 2, height=_ROW - 20, rx=3, fill=fill)
            _add(group, "text", shown(value), x=column * (i + 0.5), y=_ROW / 2 + 4, text_anchor="middle")
        return
    numbers = [Fraction(each) for each in values]
    low, span = min(numbers), max(numbers) - min(numbers)
    levels = [_ROW - 5 - (_ROW - 22) * (float((each - low) / span) if span else 0.5) for each in numbers]
    points = " ".join(f"{column * (i + side):.1f},{level:.1f}" for i, level in enumerate(levels) for side in (0, 1))
    _add(group, "polyline", points=points, fill="none", stroke=_ACCENT, stroke_width=2)
    for i, (value, level) in enumerate(zip(values, levels, strict=True)):
        _add(group, "text", shown(value), x=column * (i + 0.5), y=level - 4, text_anchor="middle")
