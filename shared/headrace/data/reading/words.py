"""Words that tell a header, or a detail of an export, from data where its shape alone cannot."""

import re
from collections.abc import Collection, Sequence

from headrace.data.relation import fold

_COLUMN_NAME = re.compile(
    r"(\w+[ _])?(id|key|code|name|label|title|description|type|category|status|value|amount|count"
    r"|qty|quantity|price|unit|date|year|month|week|day|country|region|city|address|email|phone"
    r"|nom|libellé|valeur|pays|nombre|código|codigo|valor|fecha|país|nome|wert|datum|land)"
)
_DETAIL = re.compile(
    r"(report(er|ed|ing)?|export(ed)?|generated|created|printed|prepared|submitted|updated|author"
    r"|title|source|period|date|year|country|organi[sz]ation|contact|version|filters?|user"
    r"|rapport|période|pays|auteur|informe|país|bericht|erstellt)( \w+){0,2} ?:?"
)


def is_column_name(cell: str) -> bool:
    return bool(_COLUMN_NAME.fullmatch(fold(cell)))


def are_column_names(cells: Sequence[str], known: Collection[str] = ()) -> bool:
    """Whether most of the cells are usual names of columns, or among the `known` ones."""
    return 2 * sum(is_column_name(cell) or fold(cell) in known for cell in cells) > len(cells)


def is_detail(cell: str) -> bool:
    """Whether the cell labels a fact about the file, as `Exported by` does."""
    return bool(_DETAIL.fullmatch(fold(cell)))
