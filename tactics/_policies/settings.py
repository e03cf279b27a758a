"""The scenario keys of a side that follows policies."""

from typing import Annotated

from pydantic import Field, PlainSerializer, PlainValidator

from tactics._core.errors import InputError
from tactics._core.settings import Side, UnitName, setting
from tactics._policies import built_in
from tactics._policies.policy import Policy, as_policy

PolicySetting = Annotated[
    Policy,
    PlainValidator(as_policy, json_schema_input_type=str),
    PlainSerializer(lambda policy: policy.name),
]


class CommandedSide(Side):
    policy: PolicySetting = Field(
        "random", description="How its units pick targets.", validate_default=True
    )
    policies: dict[UnitName, PolicySetting] = setting({}, "Policies by unit type, over `policy`.")

    def policy_of(self, kind: str) -> Policy:
        return self.policies.get(kind, self.policy)


def policies_of(side: Side) -> list[Policy]:
    """The policies that a side's units follow; none in a game without policies."""
    if not isinstance(side, CommandedSide):
        return []
    return list(dict.fromkeys(map(side.policy_of, side.army)))


def refuse_map_policies(side: Side, name: str) -> None:
    """For a game with no map."""
    for policy in policies_of(side):
        if policy.movement or policy.function is built_in.portfolio.function:
            message = f"{policy.name} moves units, so it needs a map: try the battlefield."
            raise InputError(message, f"{name}.policy")
