"""Reads SMT-LIB scripts of Horn clauses. `docs/clauses.md` describes the language."""

from collections.abc import Iterator

from hflz_chc.smtlib.commands import QUESTIONS, Context, Question
from hflz_chc.smtlib.expressions import expressions
from hflz_chc.smtlib.ordering import Numbered, in_readable_order
from hflz_chc.source import Mistake, Source


def read_commands(text: str, line: int = 1) -> Iterator[Numbered]:
    """Each top-level expression, with the line on which it starts."""
    return in_readable_order(_numbered(text, line))


def _numbered(text: str, line: int) -> Iterator[Numbered]:
    offset = 0
    for command in expressions(text):
        line, offset = line + text.count("\n", offset, command.offset), command.offset
        yield command, line


def read_script(source: Source) -> Question:
    """The first question of a script, or else that about the clauses in force at its end. Nothing is answered."""
    context = Context()
    context.characters = len(source.text)
    try:
        for command, line in read_commands(source.text):
            name = command.listed("a command in parentheses", least=1)[0]
            if name.text in QUESTIONS:
                return context.question(context.added_by(command, line), name.text == "query")
            if name.text == "exit":
                break
            if context.knows(name.text):
                context.run(command, line)
            elif not name.text.startswith(("set-", "get-", "echo")):
                raise name.error(f"unknown command {name.symbol('a command')}")
        return context.question()
    except Mistake as mistake:
        raise source.error(mistake.offset, mistake.message) from None
