"""A role as users write it, in a request or a manifest."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from headrace.access.caller import BUILT_IN_ROLES, Permission
from headrace.model.fields import Label, Name, Strict, Text, matching, shown

Target = Annotated[Text, matching(r"\S{1,200}", "1 to 200 characters with no space")]


class RoleGrant(Strict):
    permission: Permission
    target: Target | None = None
    """A pipeline, `PIPELINE/ORIGIN`, table, connection or secret. No target means all."""

    @model_validator(mode="after")
    def _fitting_target(self) -> Self:
        if self.target is None:
            return self
        *parts, last = self.target.split("/")
        if self.permission is Permission.LOAD_ORIGIN:
            wild = "*" in "".join(parts) or ("*" in last and last != "*")
            if len(parts) != 1 or not parts[0] or not last or wild:
                raise ValueError(
                    f"the target {shown(self.target)} should read PIPELINE/ORIGIN, "
                    "or PIPELINE/* for all its origins"
                )
        elif parts or "*" in last:
            raise ValueError(
                f"the target {shown(self.target)} should be one name; leave it out to mean all"
            )
        return self


class RoleSettings(Strict):
    """In a manifest or an edit, a setting that is left out stays as it is."""

    description: Text = ""
    location: Label | None = None
    """The grants hold only for pipelines that have this location."""
    grants: Annotated[list[RoleGrant], Field(max_length=1000)] = Field(default_factory=list)


class RoleDocument(RoleSettings):
    """A `kind: role` document, less its `kind`."""

    name: Name

    def changed_by(self, edit: RoleSettings) -> Self:
        given = edit.model_fields_set & RoleSettings.model_fields.keys()
        return self.model_copy(update={name: getattr(edit, name) for name in given})


def built_in_roles() -> list[RoleDocument]:
    descriptions = {
        "admin": "May do everything.",
        "user": "Creates pipelines, and edits public ones.",
        "loader": "Only runs pipelines.",
    }
    return [
        RoleDocument(
            name=name,
            description=descriptions[name],
            grants=[RoleGrant(permission=grant.permission) for grant in grants],
        )
        for name, grants in BUILT_IN_ROLES.items()
    ]
