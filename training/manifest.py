"""The manifest: the labelled folders that the model is fitted on, their subjects and their hashes."""

import hashlib
import json
import tomllib
import zlib
from pathlib import Path

from untemplate.schemas.fields import Strict
from untemplate.schemas.project import load_project

MANIFEST = Path(__file__).with_name("manifest.toml")
GENERATED = "generated "


class Folder(Strict):
    path: str  # holds examples.json, or else project.toml, seeds and truth.csv
    subject: str = ""  # without one, each site is a subject of its own
    subject_by_prefix: dict[str, str] = {}  # for a folder of mixed sites, by the start of their names
    every: int = 1  # take every Nth site
    sha256: str

    def subject_of(self, site: str) -> str:
        return self.subject or self.subject_by_prefix.get(site.partition("-")[0], site)


class Manifest(Strict):
    generated_sites: int
    particular_fields: list[str]
    folds: list[list[str]]
    alike: dict[str, list[str]]
    folders: list[Folder]

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    def real_subject(self, subject: str) -> str:
        """The real subject that a generated one is held out with, or else the subject itself."""
        name = subject.removeprefix(GENERATED)
        is_real = any(name in fold for fold in self.folds)
        return next((real for real, alike in self.alike.items() if name in alike), name if is_real else subject)

    def fold_of(self, subject: str) -> int:
        real = self.real_subject(subject)
        named = (number for number, subjects in enumerate(self.folds) if real in subjects)
        return next(named, zlib.crc32(real.encode()) % len(self.folds))


def read_manifest(path: Path = MANIFEST) -> Manifest:
    return Manifest.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))


def folder_hash(folder: Path) -> str:
    """Of a folder's labels and of the archives of pages that it names."""
    if (examples := folder / "examples.json").exists():
        archives = [folder / json.loads(examples.read_bytes())["pages"]]
    else:
        archives = [Path(source) for site in load_project(folder).sites for source in site.source]
    hasher = hashlib.sha256()
    for file in (*sorted(folder.iterdir()), *archives):
        hasher.update(file.read_bytes())
    return hasher.hexdigest()


def changed_folders(manifest: Manifest, cases: Path) -> dict[str, str]:
    """The folders that are not what the manifest says, each with the hash that it has."""
    hashes = ((folder, folder_hash(cases / folder.path)) for folder in manifest.folders)
    return {folder.path: found for folder, found in hashes if found != folder.sha256}
