"""The mutants of one source file, made by a selection of Cosmic Ray's operators."""

import ast
from typing import NamedTuple

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator

# Cosmic Ray would replace each operator by every other. One replacement, the nearest, will do.
ARITHMETIC = ["Add_Sub", "Sub_Add", "Mul_Div", "Div_Mul", "FloorDiv_Div", "Pow_Mul", "BitAnd_BitOr"]
COMPARISONS = ["Eq_NotEq", "NotEq_Eq", "Lt_LtE", "LtE_Lt", "Gt_GtE", "GtE_Gt", "Is_IsNot"]
OPERATORS = [
    *(f"ReplaceBinaryOperator_{name}" for name in ARITHMETIC),
    *(f"ReplaceComparisonOperator_{name}" for name in [*COMPARISONS, "IsNot_Is"]),
    *(f"ReplaceUnaryOperator_Delete_{name}" for name in ["USub", "Invert", "Not"]),
    *("ReplaceTrueWithFalse", "ReplaceFalseWithTrue", "ReplaceAndWithOr", "ReplaceOrWithAnd"),
    *("NumberReplacer", "AddNot", "ReplaceBreakWithContinue", "ZeroIterationForLoop"),
]


class Mutant(NamedTuple):
    line: int
    column: int
    changed_line: str
    source: str

    def __str__(self):
        return f"{self.line}:{self.column}: {self.changed_line}"


def mutants_of(source):
    """In the order of the file, since one test tends to kill a run of neighbours."""
    nodes, found = list(ast_nodes(get_ast(source))), []
    for name in OPERATORS:
        operator = get_operator(f"core/{name}")()
        places = [(node, at) for node in nodes for at, _ in operator.mutation_positions(node)]
        for occurrence, (node, at) in enumerate(places):
            mutated = mutate_code(source, operator, occurrence)
            pairs = zip(source.splitlines(), mutated.splitlines(), strict=False)
            line = next(new.strip() for old, new in pairs if new != old)
            # A bare * in a signature is no product, and "not not" repeats the deletion of a "not".
            if node.parent.type != "parameters" and "not not" not in line and parses(mutated):
                found.append(Mutant(*at, line, mutated))
    return sorted(found)


def parses(source):
    try:
        ast.parse(source)
    except SyntaxError:
        return False
    return True
