"""Reads SMT-LIB scripts in one go. `docs/manual/clauses.md` and `docs/manual/induction.md` describe the language."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hflz_chc.smtlib.commands import QUESTIONS, Context, Question
from hflz_chc.smtlib.ordering import Numbered, in_readable_order
from hflz_chc.smtlib.skimming import commands
from hflz_chc.support.source import Mistake, Source

if TYPE_CHECKING:
    from hflz_chc.smtlib.posing import Posed


def read_commands(text: str, line: int = 1) -> Iterator[Numbered]:
    """Each top-level expression, with the line on which it starts."""
    return in_readable_order(_numbered(text, line))


def _numbered(text: str, line: int) -> Iterator[Numbered]:
    offset = 0
    for command in commands(text):
        line, offset = line + text.count("\n", offset, command.offset), command.offset
        yield command, line


def read_script(source: Source) -> Question:
    """The first question of a script, or else that about the clauses in force at its end. Nothing is answered."""
    context = Context()
    context.logic = "HORN"
    try:
        for command, line in _questions(source, context):
            return context.question(context.added_by(command, line), command.head == "query")
        return context.question()
    except Mistake as mistake:
        raise source.error(mistake.offset, mistake.message) from None


def read_conjecture(source: Source) -> "Posed":
    """That of a script with one question, which is about the assertions in force at its end."""
    context = Context()
    try:
        goals = [each for each, _ in _questions(source, context, "prove") if each.head == "prove"]
        return context.posed(prove=goals[0] if goals else None)
    except Mistake as mistake:
        raise source.error(mistake.offset, mistake.message) from None


def _questions(source: Source, context: Context, *further: str) -> Iterator[Numbered]:
    """Carries out the other commands on the way."""
    context.characters = len(source.text)
    for command, line in read_commands(source.text):
        name = command.command_name()
        if name.text in (*QUESTIONS, *further):
            yield command, line
        elif name.text == "exit":
            break
        elif context.knows(name.text):
            context.run(command, line)
        elif not name.text.startswith(("set-", "get-", "echo")):
            raise name.error(f"unknown command {name.symbol('a command')}")
