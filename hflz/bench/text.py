"""A user's text, made harmless for each place where it is shown."""

import re

_LATEX = str.maketrans(
    {
        **{each: f"\\{each}" for each in "&%$#_{}"},
        # Braces stop ligatures, and keep a line break from taking what follows as its argument.
        **{each: f"{{{each}}}" for each in "[]*-`'"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "λ": r"$\lambda$",
        "μ": r"$\mu$",
        "ν": r"$\nu$",
    }
)


def printable(text: str) -> str:
    """Spells out control characters and bytes that are not UTF-8."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def latex(text: str) -> str:
    return printable(text).translate(_LATEX)


def markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))


def spreadsheet(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
