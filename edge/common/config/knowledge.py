"""The `knowledge` config section."""

from typing import Any

from edge.common.config.base import ConfigPath, ConfigSection


class KnowledgeSettings(ConfigSection):
    """Settings for the knowledge graph and its rules."""

    # Each YAML file in this directory extends the bundled graph. Default: `data_dir`/knowledge.
    folder: ConfigPath | None = None
    # The second default rule is equation 4 of the paper.
    rules: tuple[str, ...] = ("standing", "(temperature and activity) or swelling")
    # Whether each mined edge is also a rule, which holds when all its signs are present.
    mined_rules: bool = True

    # For error messages: rules are validated against the graph, after the config has been loaded.
    _rule_locations: tuple[str, ...] = ()

    def model_post_init(self, context: Any, /) -> None:
        keys = [("knowledge", "rules", index) for index in range(len(self.rules))]
        format_location = context["locate"] if context else lambda key: ".".join(map(str, key))
        self._rule_locations = tuple(map(format_location, keys))

    def get_rules_with_locations(self) -> list[tuple[str, str]]:
        """Return (rule, location) pairs. A location names the file, line and key."""
        return list(zip(self.rules, self._rule_locations, strict=True))
