"""The type of a JSON object, as the readers and writers pass it around."""

from typing import Any

Json = dict[str, Any]
