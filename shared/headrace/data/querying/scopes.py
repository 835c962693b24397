"""Which column of which input a name in a query stands for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from headrace.data.querying.syntax import Node, arguments
from headrace.data.relation import fold

_FIRST_ARGUMENT = {"lag", "lead", "first", "last", "first_value", "last_value", "any_value"}
_TRIMS = {"trim", "ltrim", "rtrim"}
_SAME_SPELLING = {*_TRIMS, "nullif", "upper", "lower", "min", "max"}


@dataclass(frozen=True, slots=True)
class Origin:
    port: str
    column: str


Columns = list[tuple[str, tuple[Origin, ...]]]
"""Names, each with the input columns whose values it holds as they are. Computed ones have none."""


@dataclass(frozen=True, slots=True)
class Scope:
    tables: tuple[tuple[str, Columns], ...] = ()
    outer: "Scope | None" = None

    def resolve(self, node: Node) -> tuple[str, tuple[Origin, ...]] | None:
        """The exact name and the origins of the column that `node` names, if it names one."""
        if node.get("class") != "COLUMN_REF" or node.get("names_a_result"):
            return None
        *qualifier, name = map(fold, node["column_names"])
        for table, columns in self.tables:
            for column in columns if qualifier in ([], [table]) else ():
                if fold(column[0]) == name:
                    return column
        return self.outer.resolve(node) if self.outer else None

    def origins(self, node: Node) -> tuple[Origin, ...]:
        if node.get("function_name", "").lower() in _TRIMS and len(inner := arguments(node)) == 1:
            return self.origins(inner[0])
        column = self.resolve(node)
        return column[1] if column else ()

    def spelled_like(self, node: Node) -> tuple[Origin, ...]:
        """As `origins`, but also through what keeps a number's or a date's spelling."""
        inner = alternatives(node)
        if node.get("function_name", "").lower() in _SAME_SPELLING:
            inner = (arguments(node) or node.get("children", []))[:1]
        found = [origin for child in inner for origin in self.spelled_like(child)]
        return self.origins(node) or tuple(found)


def alternatives(node: Node) -> list[Node]:
    """The expressions of which `node` gives one, unchanged."""
    function = node.get("function_name", "").lower()
    if node.get("class") == "CASE":
        return [*(check["then_expr"] for check in node["case_checks"]), node["else_expr"]]
    if node.get("type") == "OPERATOR_COALESCE":
        return list(node["children"])
    if function in _FIRST_ARGUMENT:
        return arguments(node)[::2]
    return arguments(node)[1:] if function == "if" else []


def selected(select: Node, scope: Scope, spelling_only: bool = False) -> Columns:
    """The columns that a `SELECT` gives."""
    trace = scope.spelled_like if spelling_only else scope.origins
    columns: Columns = []
    for item in select["select_list"]:
        if item["class"] == "STAR":
            columns += _starred(item, scope)
        else:
            columns.append((item["alias"] or item.get("column_names", [""])[-1], trace(item)))
    return columns


def _starred(star: Node, scope: Scope) -> Iterator[tuple[str, tuple[Origin, ...]]]:
    excluded = {fold(name) for name in star["exclude_list"]}
    replaced = {fold(entry["key"]): entry["value"] for entry in star["replace_list"]}
    renamed = {fold(entry["key"]["column"]): entry["value"] for entry in star["rename_list"]}
    for table, columns in scope.tables:
        for name, origins in columns if fold(star["relation_name"]) in ("", table) else ():
            if fold(name) in replaced:
                yield name, scope.origins(replaced[fold(name)])
            elif fold(name) not in excluded:
                yield renamed.get(fold(name), name), origins


def stacked(branches: list[Columns], by_name: bool) -> Columns:
    """The columns of a `UNION` or its like."""
    first, *others = branches
    if by_name:
        named = [{fold(name): origins for name, origins in other} for other in others]
        others = [[(name, each.get(fold(name), own)) for name, own in first] for each in named]
    columns: Columns = []
    for entries in zip(first, *others, strict=False):
        every = [origins for _, origins in entries]
        merged = dict.fromkeys(origin for origins in every for origin in origins)
        columns.append((entries[0][0], tuple(merged) if all(every) else ()))
    return columns


def aliased(columns: Columns, aliases: list[str]) -> Columns:
    renamed = [(alias, origins) for alias, (_, origins) in zip(aliases, columns, strict=False)]
    return renamed + columns[len(renamed) :]


def of_inputs(inputs: Mapping[str, tuple[str, ...]]) -> dict[str, Columns]:
    return {
        fold(port): [(column, (Origin(port, column),)) for column in columns]
        for port, columns in inputs.items()
    }
