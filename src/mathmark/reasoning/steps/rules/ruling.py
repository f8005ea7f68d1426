"""What a rule says of a claim."""

from typing import Literal, NamedTuple

# Each rule's name, and the kind of its findings.
KINDS = {
    "arithmetic": "calculation",
    "congruence": "calculation",
    "remainder": "calculation",
    "last_digits": "rounding",
    "rewriting": "identity",
    "next_line": "equation",
    "two_equations": "equation",
    "solved_value": "root",
    "inequality_direction": "inequality",
    "function_value": "definition",
    "derivative": "derivative",
    "integral": "integral",
    "limit": "limit",
    "sum": "sum",
    "matrix": "matrix",
    "number_fact": "number",
}


class Refutation(NamedTuple):
    rule: str
    true_value: str
    witness: str
    # Where the false statement ends, if that is not where its right side does.
    end: int | None = None


# True if the claim holds, and None if the rule cannot tell.
Ruling = Refutation | Literal[True] | None
