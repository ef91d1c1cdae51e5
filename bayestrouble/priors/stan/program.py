"""What the text of a program says of its priors, whatever the data."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise

from bayestrouble.priors.expressions import Expression
from bayestrouble.priors.stan.outline import Outline, Span, Statement, Variable
from bayestrouble.priors.stan.scope import Scope


@dataclass(frozen=True)
class Unread:
    """A statement that gets no slider. It stays in the program as it is."""

    line: int
    code: str
    reason: str
    variables: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"Line {self.line}, {self.code} has no slider, because {self.reason}."


@dataclass(frozen=True)
class Part:
    """An argument or an end of a truncation. `spans` also has its repeats in a normalising constant."""

    node: Expression
    spans: tuple[Span, ...]


@dataclass(eq=False)
class Site:
    """A density of one parameter, or of some of its elements, that adds to the target once and unscaled."""

    statement: Statement
    scope: Scope
    variable: Variable
    target: Expression
    family: str
    arguments: tuple[Part, ...]
    ends: tuple[Part | None, Part | None] = (None, None)
    normalisers: Expression | None = None  # How many the statement subtracts, where that stands for a truncation.
    shared: Span | None = None  # The call's own span, if the statement holds other terms too.

    @property
    def parts(self) -> list[Part]:
        return [*self.arguments, *filter(None, self.ends)]


@dataclass
class Program:
    """`obscured` variables may have a prior that we cannot see; `entangled` ones are at least not surely flat."""

    text: str
    outline: Outline
    sites: list[Site] = field(default_factory=list)
    unread: list[tuple[Statement, Unread]] = field(default_factory=list)
    unreadable: str | None = None  # Why the program could not be parsed at all.
    likelihood: list[str] = field(default_factory=list)  # Statements, as written.
    prior_statements: list[str] = field(default_factory=list)
    observed: list[str] = field(default_factory=list)
    obscured: dict[str, Unread] = field(default_factory=dict)
    entangled: set[str] = field(default_factory=set)
    totals: set[Variable | None] = field(default_factory=set)  # Variables that collect densities, such as lprior.

    @property
    def scope(self) -> Scope:
        return Scope(self.outline.variables, self.outline.functions)

    def code(self, statement: Statement) -> str:
        """A statement on one line, without comments."""
        tokens = statement.tokens
        spaced = (" " * (after.start > token.end) + after.text for token, after in pairwise(tokens))
        return tokens[0].text + "".join(spaced)

    def refusal(self, statement: Statement, reason: object, *variables: str) -> Unread:
        return Unread(statement.tokens[0].line, self.code(statement), str(reason), variables)
