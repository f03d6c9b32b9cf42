from __future__ import annotations

import operator
from fractions import Fraction
from typing import Callable

from scanner import Scanner

NEGATION = 3
OPERATORS: dict[str, tuple[int, Callable[[Fraction, Fraction], Fraction]]] = {
    "+": (1, operator.add),
    "-": (1, operator.sub),
    "*": (2, operator.mul),
    "/": (2, operator.truediv),
    "^": (4, operator.pow),
}


def evaluate(text: str, fields: dict[str, int]) -> Fraction:
    scanner = Scanner(text)
    value = _expression(scanner, fields, 0)
    if scanner.peek():
        raise ValueError(f"unexpected {scanner.peek()!r}")
    return value


def _expression(scanner: Scanner, fields: dict[str, int], loosest: int) -> Fraction:
    value = _operand(scanner, fields)
    while scanner.peek() in OPERATORS and OPERATORS[scanner.peek()][0] >= loosest:
        binding, apply = OPERATORS[scanner.take()]
        value = apply(value, _expression(scanner, fields, binding))
    return value


def _operand(scanner: Scanner, fields: dict[str, int]) -> Fraction:
    token = scanner.take()
    if token == "-":
        return -_expression(scanner, fields, NEGATION)
    if token == "(":
        value = _expression(scanner, fields, 0)
        if scanner.take() != ")":
            raise ValueError("a bracket is not closed")
        return value
    return Fraction(fields[token]) if token in fields else Fraction(token)
