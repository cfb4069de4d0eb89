"""jevk resolves to wheels on every platform and Python that it declares."""

import re
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.packaging.installing import BIN, INSTALLING, run
from tests.tools import ROOT

PYPROJECT = (ROOT / "pyproject.toml").read_text()
MACS = [(f"{cpu}-apple-darwin", macos) for cpu in ("x86_64", "aarch64") for macos in ("13.0", "15.0")]


@pytest.mark.packaging
@pytest.mark.parametrize("python", re.findall(r"Python :: (3\.\d+)", PYPROJECT))
@pytest.mark.parametrize(("platform", "macos"), [*MACS, ("aarch64-manylinux_2_28", "")])
def test_it_resolves_with_nothing_to_compile(platform, macos, python):
    target = ["--python-platform", platform, "--python-version", python, "--only-binary", ":all:"]
    env = INSTALLING | {"MACOSX_DEPLOYMENT_TARGET": macos}
    resolved = run(BIN / "uv", "pip", "compile", ROOT / "pyproject.toml", *target, env=env)
    assert "onnxruntime==" in resolved or (macos and python == "3.14")


@pytest.mark.parametrize(
    ("cpu", "darwin", "wanted"),
    [("arm64", 22, False), ("arm64", 23, True), ("arm64", 25, True), ("x86_64", 24, False)],
)
def test_a_mac_with_python_3_14_gets_onnxruntime_where_it_has_a_wheel(cpu, darwin, wanted):
    requirements = map(Requirement, tomllib.loads(PYPROJECT)["project"]["dependencies"])
    marker = next(each.marker for each in requirements if each.name == "onnxruntime")
    mac = {"sys_platform": "darwin", "python_version": "3.14", "platform_machine": cpu}
    assert (
        marker.evaluate(mac | {"platform_version": f"Darwin Kernel Version {darwin}.6.0: Mon Jul 29"})
        is wanted
    )
