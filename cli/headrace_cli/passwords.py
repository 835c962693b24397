"""Asks for passwords. They are never arguments, which other users of a machine can read."""

import sys

import typer

from headrace.errors import Invalid


def ask_password(prompt: str, *, twice: bool = False) -> str:
    """From the terminal, unseen, or else the next line of standard input."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))
    try:
        line = sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise Invalid(f"{prompt}: standard input is not UTF-8 text.") from None
    if not line:
        raise Invalid(f"{prompt}: give it as a line on standard input.")
    return line
