"""Adapts argparse: its words are translated, and it takes what people type."""

import argparse
import re
from collections.abc import Callable
from typing import Any, NoReturn

from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import LANGUAGES, half_width, tr
from descent_lab.core.basics.settings import OneOf


class Parser(argparse.ArgumentParser):
    """Raises an `InputError`, where argparse would print its usage and exit."""

    def __init__(self, command: str, description: str, listings: Callable[[], str] = str) -> None:
        """Take what ends the help as a function, since it imports all that it lists."""
        super().__init__(command, description=description, allow_abbrev=False, add_help=False)
        self.formatter_class, self._listings = argparse.RawDescriptionHelpFormatter, listings

    @override
    def format_help(self) -> str:
        self.epilog = self._listings()
        return tr("usage: {rest}", rest=super().format_help().removeprefix("usage: "))

    @override
    def error(self, message: str) -> NoReturn:
        fault, name = _translated_fault(message), self.prog
        raise InputError(
            tr("Check the options: {fault}. See {command} --help.", fault=fault, command=name)
        )


def read_language(value: object) -> str:
    """Return the code of a language, or raise an `InputError` that lists them."""
    return str(OneOf("--language", "", tuple(LANGUAGES)).read(half_width(str(value))))


def add_language_and_help(add: Callable[..., object]) -> None:
    speech = tr("English or Simplified Chinese, in place of the system's language")
    add("--language", type=read_language, metavar="|".join(LANGUAGES), help=speech)
    add("-h", "--help", action="help", help=tr("show this help and exit"))


def _translated_fault(message: str) -> str:
    """Reword argparse's complaints, which it would only translate through the process's gettext."""
    if found := re.fullmatch("unrecognized arguments: (.*)", message, re.DOTALL):  # not words
        return tr("unrecognized arguments: {arguments}", arguments=found[1])
    if found := re.fullmatch("argument (.*): expected one argument", message):  # not words
        return tr("{option} needs a value", option=found[1])
    if found := re.match("argument (.*): ignored explicit argument", message):  # not words
        return tr("{option} takes no value", option=found[1])
    if found := re.fullmatch("the following arguments are required: (.*)", message):  # not words
        return tr("{option} needs a value", option=found[1].partition(",")[0])
    return message


class ShowVersion(argparse.Action):
    """Looks the version up only when asked, since that would slow every launch."""

    @override
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"Descent Lab {version('descent-lab')}")
        parser.exit()


def with_plain_equals(arguments: list[str]) -> list[str]:
    """Read a full-width equals sign after an option's name as the usual one."""
    return [re.sub(r"^(--[a-z-]+)＝", r"\1=", argument) for argument in arguments]


def with_values_attached(arguments: list[str], options: list[str]) -> list[str]:
    """Keep a value that begins with a minus sign from being taken for an option."""
    joined: list[str] = []
    for argument in arguments:
        if joined and joined[-1] in options and re.match("-[^-]", argument):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined
