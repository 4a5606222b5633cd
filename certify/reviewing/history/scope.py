"""The robots that some paths stand for, and which of them a change may have touched."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from certify.errors import FileError
from certify.formats import mentions
from certify.formats.mentions import USD, XML, Mentions
from certify.reviewing.history import robots
from certify.reviewing.history.past import Past, real_place
from certify.reviewing.history.robots import Versions
from certify.reviewing.settings import Rules

#: SDFormat includes a model by its folder, whose files it does not name.
_INCLUDES_A_MODEL = re.compile(rb"<include[^>]*>\s*<")
_OF_MODELS = (".sdf", ".urdf", ".config")

#: How the reader refuses a <robot> that holds only macros, or the planning groups of an SRDF.
_NO_LINK = "has no <link>"

#: The files that the hook's usual pattern lets pre-commit name.
_NAMED_BY_PRE_COMMIT = re.compile(
    r"(?i)\.(xml|urdf|mjcf|xacro|sdf|usd[acz]?|stl|obj|dae|msh|png|ya?ml)"
)


class Scope:
    """Knows today's files, and the removed ones as they were.

    Attributes:
        descriptions: Every file that is or was a description.
        included: Those that the settings do not exclude.
    """

    def __init__(self, past: Past, rules: Rules) -> None:
        self.past, self.rules = past, rules
        self.mentions = Mentions(past.then | past.now, self._latest)
        self.descriptions = set(self.mentions.descriptions)
        for path in past.changed & past.then:  # It may be broken by now.
            is_xml = path.suffix.lower() in XML
            if is_xml and mentions.is_description(mentions.text_of(past.old(path))):
                self.descriptions.add(path)
        self.included = {path for path in self.descriptions if not self.is_excluded(path)}
        self._loaded: dict[Path, Versions] = {}

    def _latest(self, path: Path) -> Path:
        return path if path in self.past.now else self.past.old(path)

    def is_excluded(self, path: Path) -> bool:
        return self.rules.excludes(path.relative_to(self.past.top))

    def users(self, paths: set[Path]) -> set[Path]:
        """These files, and every file that may read one of them."""
        found, texts = self.mentions.users(paths), self.mentions.texts
        suffixes = {path.suffix.lower() for path in found}
        unseen = set[Path]()  # These name their files in binary, by model or by running code.
        if not suffixes.isdisjoint(USD):
            unseen.update(path for path in self.descriptions if path.suffix.lower() in USD)
        if not suffixes.isdisjoint(_OF_MODELS):
            unseen.update(path for path, text in texts.items() if _INCLUDES_A_MODEL.search(text))
        if self.rules.settings.xacro and paths:
            with_code = (x for x in self.descriptions - found if b"${" in texts.get(x, b""))
            unseen.update(path for path in with_code if not paths.isdisjoint(self.load(path).reads))
        return found | self.mentions.users(unseen - found)

    @cached_property
    def touched(self) -> set[Path]:
        return self.users(self.past.changed - {self.rules.accept})

    def load(self, path: Path) -> Versions:
        if path not in self._loaded:
            settings = self.rules.old_settings, self.rules.settings
            self._loaded[path] = robots.versions(path, self.past, *settings)
        return self._loaded[path]

    def files_in(self, paths: Iterable[Path], as_hook: bool) -> set[Path]:
        """A hook is handed files that no robot uses, but never removed files or submodules."""
        named = {file for path in paths for file in self._files_in(path, as_hook)}
        if as_hook:
            named.update(filter(self._is_hidden_from_hook, self.past.changed))
        return named

    def _is_hidden_from_hook(self, path: Path) -> bool:
        top = self.past.top
        folders = path.relative_to(top).parents[:-1]
        is_in_submodule = any((top / folder / ".git").exists() for folder in folders)
        is_filtered = path in self.past.then and not _NAMED_BY_PRE_COMMIT.fullmatch(path.suffix)
        return is_in_submodule or is_filtered or not path.is_file()

    def _files_in(self, path: Path, may_be_unused: bool) -> set[Path]:
        past = self.past
        place = path.resolve() if path.is_dir() else real_place(path)
        known = past.then | past.now | past.unavailable.keys()
        inside = f"{place}{os.sep}"
        found = {place} if place in known else {x for x in known if str(x).startswith(inside)}
        found.update(folder for folder in past.unavailable if place.is_relative_to(folder))
        if not found:
            cause = "git ignores it, or it is not in this repository."
            raise FileError(path, cause if path.exists() else "does not exist. Check the path.")
        if (may_be_unused and not path.is_dir()) or found & past.unavailable.keys():
            return found
        if not (found & self.descriptions or self.users(found) & self.descriptions):
            raise FileError(path, "holds no robot description, and none reads it.")
        return found

    def wanted(self, named: set[Path]) -> set[Path]:
        """The files that may have changed, and that are named or may read a named change."""
        changed = self.past.changed
        if changed <= named:
            return self.touched
        return self.touched & (named | self.users(changed & named))

    def robots(self, named: set[Path]) -> list[Versions]:
        past = self.past
        wanted = self.wanted(named) & self.included
        moved = self.touched & self.included & (past.then ^ past.now)
        found = [self.load(path) for path in sorted(wanted | moved if wanted & moved else wanted)]
        found = [robot for robot in robots.without_fragments(found) if not self._is_library(robot)]
        found = robots.with_renames(found)
        found = [robot for robot in found if {robot.path, robot.renamed_from} & wanted]
        return [robot for robot in found if self.is_concerned(robot, named)]

    def _is_library(self, robot: Versions) -> bool:
        """A file of macros is no robot. If it changed, some robot must answer for it."""
        sides = [side for side in (robot.old, robot.new) if side is not None]
        if not all(isinstance(side, FileError) and _NO_LINK in side.cause for side in sides):
            return False
        return robot.path not in self.past.changed or ".srdf" in robot.path.name.lower()

    def is_concerned(self, robot: Versions, named: set[Path]) -> bool:
        """Whether it changed, and is named or reads a named file."""
        has_changed_link = any(path.is_symlink() for path in named & self.past.changed)
        return not robot.is_unchanged and (has_changed_link or robot.may_read(named))
