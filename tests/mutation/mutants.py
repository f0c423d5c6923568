"""The mutants of one source file, made by a selection of Cosmic Ray's operators."""

import ast
from typing import NamedTuple

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator

# Cosmic Ray would replace each operator by every other. One replacement, the nearest, will do.
ARITHMETIC = ["Add_Sub", "Sub_Add", "Mul_Div", "Div_Mul", "FloorDiv_Div", "Pow_Mul", "BitAnd_BitOr"]
COMPARISONS = ["Eq_NotEq", "NotEq_Eq", "Lt_LtE", "LtE_Lt", "Gt_GtE", "GtE_Gt", "Is_IsNot"]
NAMES = [
    *(f"ReplaceBinaryOperator_{name}" for name in ARITHMETIC),
    *(f"ReplaceComparisonOperator_{name}" for name in [*COMPARISONS, "IsNot_Is"]),
    *(f"ReplaceUnaryOperator_Delete_{name}" for name in ["USub", "Invert", "Not"]),
    *("ReplaceTrueWithFalse", "ReplaceFalseWithTrue", "ReplaceAndWithOr", "ReplaceOrWithAnd"),
    *("NumberReplacer", "AddNot", "ReplaceBreakWithContinue", "ZeroIterationForLoop"),
]
OPERATORS = [get_operator(f"core/{name}")() for name in NAMES]


class Mutant(NamedTuple):
    line: int
    column: int
    changed_line: str
    statement: str
    source: str

    def __str__(self):
        return f"{self.line}:{self.column}: {self.changed_line}"


def mutants_of(source, names=None):
    """In the order of the file. With `names`, only in their definitions and in what those use."""
    lines, statements = source.splitlines(keepends=True), ast.parse(source).body
    for statement in statements if names is None else needed_by(names, statements):
        first = min(one.lineno for one in [statement, *getattr(statement, "decorator_list", [])])
        before, after = "".join(lines[: first - 1]), "".join(lines[statement.end_lineno :])
        text = "".join(lines[first - 1 : statement.end_lineno])
        for (line, column), changed, mutated in sorted(changes(text)):
            yield Mutant(first + line - 1, column, changed, text, before + mutated + after)


def needed_by(names, statements):
    defined = [
        {getattr(one, "name", None), *names_in(*getattr(one, "targets", []))} for one in statements
    ]
    needed = [one for one, own in zip(statements, defined, strict=True) if own & names]
    used = names_in(*needed)
    return needed if used <= names else needed_by(names | used, statements)


def names_in(*trees):
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def changes(text):
    nodes = list(ast_nodes(get_ast(text)))
    for operator in OPERATORS:
        places = [(node, at) for node in nodes for at, _ in operator.mutation_positions(node)]
        for occurrence, (node, at) in enumerate(places):
            mutated = mutate_code(text, operator, occurrence)
            pairs = zip(text.splitlines(), mutated.splitlines(), strict=False)
            line = next(new.strip() for old, new in pairs if new != old)
            # A bare * in a signature is no product, and "not not" repeats the deletion of a "not".
            if node.parent.type != "parameters" and "not not" not in line and parses(mutated):
                yield at, line, mutated


def parses(source):
    try:
        ast.parse(source)
    except SyntaxError:
        return False
    return True
