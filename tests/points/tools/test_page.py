from msgspec import structs

from jevk.hosts.bootstrap import installed_plugins
from jevk.kernel.settings import Options
from tests.tools import ROOT


def rows():
    for tool in installed_plugins().points.values():
        if not tool.events:
            fields = sorted(structs.fields(tool.subject_type()), key=lambda field: not field.required)
            arguments = ", ".join(f"**{each.name}**" if each.required else each.name for each in fields)
            own = [
                name
                for name in tool.options_type().__struct_fields__
                if name not in Options.__struct_fields__
            ]
            yield f"| `{tool.name}` | {arguments} | {', '.join(own)} |"


def test_the_page_lists_the_arguments_and_settings_of_each_tool():
    page = (ROOT / "docs/tools.md").read_text()
    assert [row for row in rows() if row not in page] == []
