"""Everything that follows from the options' records in the C headers. `records` describes their syntax."""

from generator.api import Api
from generator.options import cpp, csharp, library, manual, python
from generator.options.records import read_groups


def files(api: Api) -> dict[str, str]:
    groups = read_groups(api)
    return (
        library.files(groups) | cpp.files(groups) | csharp.files(groups) | python.files(groups) | manual.files(groups)
    )
