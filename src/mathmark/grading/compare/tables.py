"""Every table of rules, in the order that a comparison meets them. In each, the first rule with a result decides."""

from typing import Any

from mathmark.grading.compare import accounts, form, numbers, objects, readings, texts, values

TABLES: list[dict[str, Any]] = [
    texts.TEXT_RULES,
    texts.READ_RULES,
    values.VALUE_RULES,
    numbers.NUMBER_RULES,
    numbers.FORMULA_RULES,
    numbers.NEAR_MISSES,
    objects.OBJECT_RULES,
    readings.OTHER_READINGS,
    readings.RIVAL_READINGS,
    accounts.REFUSAL_CHECKS,
    form.FORM_RULES,
    accounts.MATCH_CHECKS,
]
