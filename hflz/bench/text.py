"""Escape a user's text for each place where it is shown."""

import re
import unicodedata

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa mu nu xi pi rho sigma tau upsilon phi chi psi omega"
_CAPITALS = "Gamma Delta Theta Xi Pi Sigma Upsilon Phi Psi Omega"
_SIGNS = "≤≥≠±→←⇒∀∃∧∨¬∞"
_SIGN_NAMES = "leq geq neq pm rightarrow leftarrow Rightarrow forall exists wedge vee neg infty"
_LATEX = str.maketrans(
    {
        **{each: f"\\{each}" for each in "&%$#_{}"},
        # Braces stop ligatures, and keep a line break from taking what follows as its argument.
        **{each: f"{{{each}}}" for each in "[]*`'"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        **{unicodedata.lookup(f"greek small letter {each}"): f"$\\{each}$" for each in _GREEK.split()},
        **{unicodedata.lookup(f"greek capital letter {each}"): f"$\\{each}$" for each in _CAPITALS.split()},
        **{
            sign: f"$\\{name}$"
            for sign, name in zip("λΛ" + _SIGNS, f"lambda Lambda {_SIGN_NAMES}".split(), strict=True)
        },
    }
)
_WIDTHS = {
    **dict.fromkeys("ijl.,:;!|'[]", 0.3),
    **dict.fromkeys("frstI()-_ ", 0.39),
    **dict.fromkeys("mwMW%&#@+=<>±", 0.9),
}


def printable(text: str) -> str:
    """Spells out control characters and bytes that are not UTF-8."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def latex(text: str) -> str:
    return re.sub("-(?=-)", "{-}", printable(text).translate(_LATEX))


def markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))


def spreadsheet(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def ems(text: str) -> float:
    """About how wide the text is in a small roman type."""
    return sum(_WIDTHS.get(each) or (0.77 if each.isupper() else 0.54 if each < "\u2000" else 1) for each in text)


def pieces(text: str) -> list[str]:
    """A line may end after each: after a space, after a sign that joins words, or before a capital within a name."""
    return re.split(r"(?<= )|(?<=\w[-_/:,=])(?=[^\W\d])|(?<=[a-z]{4})(?=[A-Z][a-z]{2})", text)


def wrapped(text: str, room: float) -> list[str]:
    """Lines of at most `room` ems. A piece that is wider is cut anywhere."""
    if ems(text) <= room:
        return [text]
    lines = [""]
    for piece in pieces(text):
        for part in [piece] if ems(piece.rstrip()) <= room else piece:
            if lines[-1] and part.strip() and ems(lines[-1] + part.rstrip()) > room:
                lines.append("")
            lines[-1] += part
    return [line.rstrip() for line in lines]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
