"""Names for the two kinds of value that a type checker cannot know."""

from typing import Any, TypeAlias

# Its type comes from the tables of the C ABI.
CValue: TypeAlias = Any
# It may be of any of several packages, none of which this one imports, or its type depends on the arguments' values.
Dynamic: TypeAlias = Any
