"""Name a model's parameters in words."""

import functools
import re
from collections.abc import Iterable

_RELATION = re.compile(
    r"(?P<lhs>\S+) (?P<op>=~|<~|~~|~) (?P<rhs>\S+)(?: \[(?P<group>.*)\])?", re.DOTALL
)


class ParameterNames:
    """The wording of one model's parameters. A name that is not in lavaan's syntax is unchanged.

    Parameters
    ----------
    parameters : iterable of str
        The model's parameters, as results name them. They tell a residual variance from a variance,
        and an intercept from a mean.
    includes_markers : bool
        Whether `parameters` includes the fixed loadings. If not, a variable of a factor model that
        has no loading or path is taken to be a marker.

    Examples
    --------
    >>> names = ParameterNames(["f =~ x1", "f =~ x2", "f ~~ age"])
    >>> names.format_label("x1 ~~ x1"), names.format_phrase("f ~~ age")
    ('Residual variance of x1', 'the covariance of f and age')
    """

    def __init__(self, parameters: Iterable[str], includes_markers: bool = True) -> None:
        matches = (_RELATION.fullmatch(str(name)) for name in set(parameters))
        relations = [match.group("lhs", "op", "rhs") for match in matches if match]
        loadings = [(lhs, rhs) for lhs, operator, rhs in relations if operator == "=~"]
        paths = [(rhs, lhs) for lhs, operator, rhs in relations if operator == "~" and rhs != "1"]
        factors = {factor for factor, _ in loadings}
        covariances = [{lhs, rhs} for lhs, operator, rhs in relations if operator == "~~"]
        self._outcomes = {outcome for _, outcome in loadings + paths}
        self._has_unlisted_markers = bool(loadings) and not includes_markers
        self._non_markers = {cause for cause, _ in loadings + paths}
        self._non_markers.update(*(pair for pair in covariances if pair & factors))

    def format_label(self, name: str) -> str:
        """Name a parameter for a table, a menu or a title."""
        relation = _RELATION.fullmatch(name)
        if not relation:
            return name.replace(" := ", ", defined as ")
        text = self._describe_relation(relation)
        text = text[0].upper() + text[1:]
        return f"{text}, group {relation['group']}" if relation["group"] else text

    def format_phrase(self, name: str) -> str:
        """Name a parameter for use within a sentence."""
        relation = _RELATION.fullmatch(name)
        if not relation:
            defined_name, _, expression = name.partition(" := ")
            return f"{defined_name} (defined as {expression})" if expression else name
        text = f"the {self._describe_relation(relation)}"
        return f"{text} in group {relation['group']}" if relation["group"] else text

    def _describe_relation(self, relation: re.Match[str]) -> str:
        lhs, operator, rhs = relation.group("lhs", "op", "rhs")
        match operator:
            case "=~":
                return f"loading of {rhs} on {lhs}"
            case "<~":
                return f"weight of {rhs} in {lhs}"
            case "~" if rhs == "1":
                return f"intercept of {lhs}" if self._is_endogenous(lhs) else f"mean of {lhs}"
            case "~":
                return f"path from {rhs} to {lhs}"
        text = f"variance of {lhs}" if lhs == rhs else f"covariance of {lhs} and {rhs}"
        is_residual = self._is_endogenous(lhs) or self._is_endogenous(rhs)
        return f"residual {text}" if is_residual else text

    def _is_endogenous(self, variable: str) -> bool:
        is_marker = self._has_unlisted_markers and variable not in self._non_markers
        return variable in self._outcomes or is_marker


def describe_parameter(name: str, parameters: Iterable[str] = ()) -> str:
    """Name a parameter in words. A name that is not in lavaan's syntax is unchanged.

    Parameters
    ----------
    name : str
        As in the ``parameter`` column of results.
    parameters : iterable of str, optional
        The model's other free parameters. They tell a residual variance from a variance, and an
        intercept from a mean.

    Examples
    --------
    >>> describe_parameter("f1 =~ x3")
    'Loading of x3 on f1'
    >>> describe_parameter("f2 ~~ f2", ["f2 ~ f1"])
    'Residual variance of f2'
    """
    return _create_names(frozenset(parameters)).format_label(name)


@functools.lru_cache(maxsize=16)
def _create_names(free_parameters: frozenset[str]) -> ParameterNames:
    return ParameterNames(free_parameters, includes_markers=False)
