"""Builders of SQLGlot nodes. They do not copy their arguments, as SQLGlot's operators do."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import batched

from sqlglot import Dialect, exp, parse_one

from rules.data.values import Value

_MAX_LINE_LENGTH = 100
_MAX_CHAIN_LENGTH = 32  # engines recurse on expressions, and limit their depth


def build_column(name: str) -> exp.Expr:
    """Return a reference to an intermediate column, whose `name` needs no quotes."""
    return exp.Column(this=exp.Identifier(this=name, quoted=False))


def build_number(number: float) -> exp.Expr:
    """Return a literal that every engine converts to exactly the double `number`.

    >>> [build_number(number).sql() for number in (3.0, -0.1, 1e20)]
    ['3', '-0.1e0', '1e+20']
    """
    magnitude = abs(float(number))
    text = repr(magnitude)
    if magnitude.is_integer() and magnitude < 2**31:
        text = str(int(magnitude))
    elif "e" not in text:
        text += "e0"  # a DECIMAL literal would be rounded twice in DuckDB
    literal = exp.Literal(this=text, is_string=False)
    return exp.Neg(this=literal) if number < 0 else literal


def build_value(value: Value | None) -> exp.Expr:
    return exp.convert(value)


def build_case(
    branches: Iterable[tuple[exp.Expr, exp.Expr]],
    default: exp.Expr | None = None,
    operand: exp.Expr | None = None,
) -> exp.Expr:
    """Return `CASE operand WHEN ... THEN ... ELSE default END`, or `default` if no branch."""
    ifs = [exp.If(this=condition, true=result) for condition, result in branches]
    return exp.Case(this=operand, ifs=ifs, default=default) if ifs else default or exp.null()


def build_indicator(condition: exp.Expr) -> exp.Expr:
    """Return 1 where `condition` is true, and 0 where it is false or NULL."""
    return build_case([(condition, build_number(1))], build_number(0))


def build_null_test(operand: exp.Expr) -> exp.Expr:
    return exp.Is(this=parenthesize_operand(operand), expression=exp.null())


def build_negation(condition: exp.Expr) -> exp.Expr:
    return exp.Not(this=parenthesize_operand(condition))


def build_membership(operand: exp.Expr, values: Iterable[exp.Expr]) -> exp.Expr:
    return exp.In(this=operand, expressions=list(values))


def parenthesize_operand(operand: exp.Expr) -> exp.Expr:
    return exp.Paren(this=operand) if isinstance(operand, exp.Binary | exp.Not) else operand


def join_operands(operator: type[exp.Binary], operands: Sequence[exp.Expr]) -> exp.Expr:
    """Join `operands` with an associative `operator`, in groups that bound the depth."""
    if len(operands) > _MAX_CHAIN_LENGTH:
        groups = batched(operands, _MAX_CHAIN_LENGTH, strict=False)
        return join_operands(
            operator, [exp.Paren(this=join_operands(operator, group)) for group in groups]
        )
    if len(operands) > 1:
        operands = [
            exp.Paren(this=operand) if isinstance(operand, exp.Connector) else operand
            for operand in operands
        ]
    return reduce(lambda left, right: operator(this=left, expression=right), operands)


def format_query(query: exp.Expr, dialect: str) -> str:
    """Return `query` as indented text, with short parentheses on one line. Modifies `query`."""
    generator = Dialect.get_or_raise(dialect).generator()
    for node in query.walk(prune=lambda node: isinstance(node, exp.Paren)):
        if isinstance(node, exp.Paren) and not node.find(exp.Case):
            text = generator.generate(node, copy=False)
            if len(text) < _MAX_LINE_LENGTH and text.isprintable():
                node.replace(exp.Var(this=text))
    return query.sql(dialect, copy=False, pretty=True, max_text_width=_MAX_LINE_LENGTH)


def fill_template(template: str, dialect: str | None = None, /, **values: exp.Expr) -> exp.Expr:
    """Parse the constant `template`, and replace each `:name` in it with a copy of its value."""
    return _parse_template(template, dialect).transform(
        lambda node: values[node.name].copy() if isinstance(node, exp.Placeholder) else node
    )


@cache
def _parse_template(template: str, dialect: str | None) -> exp.Expr:
    return parse_one(template, dialect=dialect)
