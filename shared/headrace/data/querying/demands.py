"""What an expression demands of the text columns in it: `cases > 9` wants a number."""

import re
from collections.abc import Sequence

from headrace.data.querying.readers import Readers
from headrace.data.querying.scopes import Scope, alternatives
from headrace.data.querying.syntax import Node, arguments, become
from headrace.data.querying.values import Kind


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OF_NUMBERS = _names(
    """* / // % ** ^ sum fsum avg mean product abs round round_even floor ceil ceiling trunc sign
    sqrt cbrt exp ln log log2 log10 pow power mod median quantile quantile_cont quantile_disc mad
    stddev stddev_pop stddev_samp variance var_pop var_samp corr covar_pop covar_samp geomean"""
)
_PARTS_OF_MOMENTS = _names(
    """year isoyear quarter month week weekofyear yearweek day dayofmonth dayofweek isodow
    dayofyear hour minute second epoch date_part datepart date_diff datediff date_sub"""
)
_TO_MOMENTS = _names("date_trunc datetrunc last_day time_bucket date_add")
_OF_MOMENTS = _PARTS_OF_MOMENTS | _TO_MOMENTS | _names("strftime dayname monthname age")
_COUNTS = _names("count count_star count_if length len strlen row_number rank dense_rank")
_MOMENTS = _TO_MOMENTS | _names("now today current_date current_timestamp make_date strptime")
_EXTREMES = _names("min max least greatest")
_BY_SECOND = _names("arg_min arg_max min_by max_by argmin argmax")
_CASTS = {
    Kind.INTEGER: r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER|\d*)|LONG",
    Kind.NUMBER: r"DEC(IMAL)?|NUMERIC|DOUBLE.*|FLOAT\d?|REAL",
    Kind.MOMENT: r"DATE(TIME)?|TIMESTAMP.*",
    Kind.BOOLEAN: r"BOOL(EAN)?",
}
_LITERALS = {"INTEGER": Kind.NUMBER, "NUMERIC": Kind.NUMBER, "BOOLEAN": Kind.BOOLEAN}
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_PLAIN_NUMBER = re.compile(r"-?\d{1,30}(\.\d{1,30})?")


class Demands:
    def __init__(self, readers: Readers, scope: Scope) -> None:
        self._readers = readers
        self._scope = scope

    def meet(self, node: Node) -> None:
        """Make the direct operands of `node` what it needs. Inner nodes have had their turn."""
        function, operands = node.get("function_name", "").lower(), arguments(node)
        match node["class"], node["type"]:
            case "COLUMN_REF", _ if column := self._scope.resolve(node):
                # DuckDB sets aside the case of ASCII letters only.
                node["column_names"][-1], origins = column
                self._readers.check_usable(origins)
            case "COMPARISON", operator:
                self._compare([node["left"], node["right"]], ordered="THAN" in operator)
            case "BETWEEN", _:
                self._compare([node["input"], node["lower"], node["upper"]], ordered=True)
            case "OPERATOR", "COMPARE_IN" | "COMPARE_NOT_IN":
                self._compare(node["children"], ordered=False)
            case "SUBQUERY", _ if node.get("child") and (kind := self._kind(node)):
                self.require([node["child"]], kind)
            case ("CONJUNCTION", _) | ("OPERATOR", "OPERATOR_NOT"):
                self.require(node["children"], Kind.BOOLEAN)
            case "CAST", _ if kind := _cast_kind(node):
                self.require([node["child"]], kind, lenient=node["try_cast"])
            case _ if function in ("+", "-"):
                for operand in operands:
                    is_moment = self._apparent([operand]) is Kind.MOMENT
                    self.require([operand], Kind.MOMENT if is_moment else Kind.NUMBER)
            case _ if function in _OF_NUMBERS:
                self.require(operands, Kind.NUMBER)
            case _ if function in _OF_MOMENTS:
                self.require(operands, Kind.MOMENT)
            case _ if function in _EXTREMES:
                self._compare(operands if len(function) > 3 else operands[:1], ordered=True)
            case _ if function in _BY_SECOND:
                self._compare(operands[1:2], ordered=True)
            case _ if function == "contains" and operands[0].get("function_name") == "list_value":
                self._compare([operands[1], *arguments(operands[0])], ordered=False)
            case _:
                self.require([c["when_expr"] for c in node.get("case_checks", ())], Kind.BOOLEAN)
                if kind := self._kind_among(alternatives(node)):
                    self.require(alternatives(node), kind)

    def require(self, nodes: Sequence[Node], kind: Kind, lenient: bool = False) -> None:
        for node in nodes:
            if self._readers.is_text(origins := self._scope.origins(node)):
                become(node, {**self._readers.read(node, origins, kind, lenient), "kind": kind})
            else:
                self.require(alternatives(node), kind, lenient)

    def in_order(self, node: Node) -> Node | None:
        """What to sort by before the text itself, if the column holds numbers or moments."""
        origins = self._scope.origins(node)
        if self._readers.is_text(origins) and (kind := self._readers.apparent_kind(origins)):
            return self._readers.read(node, origins, kind, lenient=True)
        return None

    def _compare(self, nodes: Sequence[Node], ordered: bool) -> None:
        texts = [node for node in nodes if node.get("literal", {}).get("kind") == "STRING"]
        kind = self._kind_among(nodes)
        if kind is None and texts:
            if _all_match(texts, _ISO_MOMENT) and (ordered or self._apparent(nodes) is Kind.MOMENT):
                kind = Kind.MOMENT
            elif ordered and _all_match(texts, _PLAIN_NUMBER) and self._has_text(nodes):
                kind = Kind.NUMBER
        elif kind is None and ordered:
            kind = self._apparent(nodes)
        if kind is None:
            return
        self.require(nodes, kind)
        for node in nodes if kind is Kind.NUMBER else ():
            if node in texts and _PLAIN_NUMBER.fullmatch(node["literal"]["text"]):
                # As text, 9.4 would be cast to the other side's type, and rounded.
                text = node["literal"]["text"]
                node["literal"] = {"kind": "NUMERIC" if "." in text else "INTEGER", "text": text}
            elif node["class"] in ("FUNCTION", "COLUMN_REF") and not self._kind(node):
                become(node, self._readers.as_number(node))

    def _has_text(self, nodes: Sequence[Node]) -> bool:
        return any(self._readers.is_text(self._scope.origins(node)) for node in nodes)

    def _apparent(self, nodes: Sequence[Node]) -> Kind | None:
        for node in nodes:
            if self._readers.is_text(origins := self._scope.origins(node)):
                kind = self._readers.apparent_kind(origins)
            else:
                kind = self._apparent(alternatives(node))
            if kind:
                return kind
        return None

    def _kind_among(self, nodes: Sequence[Node]) -> Kind | None:
        kinds = [self._kind(node) for node in nodes]
        return Kind.MOMENT if Kind.MOMENT in kinds else next(filter(None, kinds), None)

    def _kind(self, node: Node) -> Kind | None:
        """What an expression gives, where that is plain without running it."""
        function = node.get("function_name") or node.get("column_names", [""])[-1]
        if node.get("kind") or node["class"] == "CAST":
            kind = node.get("kind") or _cast_kind(node)
            return Kind.NUMBER if kind is Kind.INTEGER else kind
        if node["class"] == "CONSTANT":
            return _LITERALS.get(node["literal"]["kind"])
        if node["class"] == "SUBQUERY":
            return self._kind_among(node["subquery"]["node"].get("select_list", [])[:1])
        if origins := self._scope.origins(node):
            return self._readers.known_kind(origins)
        if function.lower() in _MOMENTS:
            return Kind.MOMENT
        if node["class"] == "COLUMN_REF":
            return None
        if function.lower() in _OF_NUMBERS | _PARTS_OF_MOMENTS | _COUNTS:
            return Kind.NUMBER
        if function == "-" and [*map(self._kind, arguments(node))] == [Kind.MOMENT] * 2:
            return Kind.NUMBER
        passes = function.lower() in _EXTREMES | {"+", "-"}
        return self._kind_among(arguments(node) if passes else alternatives(node))


def _cast_kind(cast: Node) -> Kind | None:
    name = cast.get("type_expr", {}).get("type_name", "").upper()
    return next((kind for kind, pattern in _CASTS.items() if re.fullmatch(pattern, name)), None)


def _all_match(texts: Sequence[Node], pattern: re.Pattern[str]) -> bool:
    return all(pattern.fullmatch(node["literal"]["text"]) for node in texts)
