"""Packs busybox, the programs under test and their libraries into a guest's root file system."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path


def needed_by(program: Path) -> list[str]:
    """The dynamic loader and the libraries that it names. Unlike ldd, readelf knows any CPU."""
    text = subprocess.run(
        ["env", "LC_ALL=C", "readelf", "--wide", "--program-headers", "--dynamic", program],
        check=True,
        capture_output=True,
        text=True,
    ).stdout
    return re.findall(r"(?:program interpreter: |Shared library: \[)([^\]]+)\]", text)


def find_library(name: str, sysroot: Path, triplet: str) -> Path:
    for folder in ("lib", "usr/lib"):
        path = sysroot / folder / triplet / Path(name).name
        if path.exists():
            return path
    raise FileNotFoundError(f"the guest needs {name}, which is not under {sysroot}")


def copy_with_libraries(source: Path, copy: Path, root: Path, sysroot: Path, triplet: str) -> None:
    if copy.exists():
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, copy)
    for name in needed_by(source):
        place = root / name[1:] if name.startswith("/") else root / "lib" / triplet / name
        copy_with_libraries(find_library(name, sysroot, triplet), place, root, sysroot, triplet)


def pack(image: Path, programs: list[Path], files: list[Path], sysroot: Path, triplet: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        root.chmod(0o755)
        for name in ("dev", "proc", "sys", "tmp"):
            (root / name).mkdir()
        for program in programs:
            copy_with_libraries(program, root / "bin" / program.name, root, sysroot, triplet)
        for file in files:
            shutil.copy(file, root)
        (root / "bin/sh").symlink_to("busybox")
        shutil.copy(Path(__file__).with_name("init.sh"), root / "init")
        (root / "init").chmod(0o755)
        with image.open("wb") as out:
            command = "find . | cpio --quiet --create --format=newc --owner=0:0"
            subprocess.run(command, shell=True, check=True, cwd=root, stdout=out)
