"""Choose the fields that give the six columns: by their names, and else by their values. Each guess is then tested."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import TypeAlias

import pyarrow.compute as pc

from fastsum._util.errors import InputError
from fastsum.io.columns import Column, Get, keep_where, strings, uncrossed
from fastsum.io.fields import contents
from fastsum.io.fields.contents import NoTextError, Sample, any_of, no_text
from fastsum.io.fields.layouts import USUAL, Choice, FieldNames, Layout, find_layout, plain_name, split_choice
from fastsum.io.fields.roles import holds_replies, is_biography, is_time_name, kind_of_post
from fastsum.io.schema import COLUMNS, FIELDS, RELATED_IDS, ReadOptions
from fastsum.io.values import as_text, joined

Choices: TypeAlias = dict[str, list[Choice]]
"""The choices for each of `FIELDS`, for the server's time as `received`, and for the `flag` of a retweet."""

_OPTIONS = {name: "time" if name == "created_at" else name for name in COLUMNS}
_TIME_OF_DAY = r"[1-9]\d?:\d\d|:[1-9]\d|:\d[1-9]|^\d{9}"
_MAX_LATE_NAMES = 4  # so many of a column's usual names are read in JSON even if the first records lack them
_TEXTS_PER_SHARED_ID = 1.5


def chosen_values(choice: Choice, get: Get) -> Column:
    """The values of one choice, from the fields that `get` gives."""
    columns = list(map(get, choice.paths))
    if len(columns) == 1:
        return columns[0]
    if choice.joints[1] == "?":
        return keep_where(columns[1].is_valid(), columns[0])
    texts = list(map(as_text, columns))
    keys = [plain_name(path.rpartition(".")[2]) for path in choice.paths]
    if keys[-1].endswith("timezone"):  # a spreadsheet saves +0400 as 400
        texts[-1] = pc.replace_substring_regex(texts[-1], r"^(\d{1,4})$", r"+\1")
    if keys[1].endswith("time"):  # a date takes the time and zone beside it, unless it has a time of its own
        stamps = pc.binary_join_element_wise(*texts, " ", null_handling="replace")
        return pc.if_else(pc.match_substring_regex(texts[0], _TIME_OF_DAY), texts[0], stamps)
    pieces: list[Column | str] = [choice.joints[0]]
    for text, joint in zip(texts, choice.joints[1:], strict=True):
        pieces += [text, joint]
    return joined(pieces)


def _spelled(entry: str, names: FieldNames, prefix: str = "") -> Choice:
    """A cell's entry with the source's own spelling of its paths, each of which is to start with `prefix`."""
    choice = split_choice(entry)
    return choice._replace(paths=tuple(names.spell(prefix + path) for path in choice.paths))


def _first_usual(column: str, names: FieldNames, prefix: str = "") -> Choice | None:
    """The first of a column's usual names that there is."""
    choices = (_spelled(entry, names, prefix) for entry in USUAL.cell(column))
    return next((choice for choice in choices if all(path in names.all for path in choice.paths)), None)


def _late_entries(column: str, names: FieldNames) -> list[str]:
    """The usual names to read in JSON of no known source, whether or not the first records have them."""
    if column in RELATED_IDS:  # a notice must reach a post whenever these first appear
        return USUAL.cell(column)
    if column not in COLUMNS:
        return []
    objects = {name.rpartition(".")[0] for name in names.all}  # a `user` with fields is no name
    return [entry for entry in USUAL.cell(column)[:_MAX_LATE_NAMES] if names.wrapper + entry not in objects]


def _choices(column: str, layout: Layout, names: FieldNames, *, sampled: bool) -> list[Choice]:
    """The layout's choices, or else the first usual one. With `sampled`, also those that later records may have."""
    known = [] if layout is USUAL else layout.cell(column)
    present = [entry for entry in known if names.has(uncrossed(entry))]
    usual = [] if present else [entry for entry in USUAL.cell(column) if names.has(entry)][:1]
    if usual == ["full_text"] and names.has("text"):  # some tools fill it only for long posts
        usual.append("text")
    if not sampled:
        entries = [*present, *usual]
    elif layout is USUAL:
        entries = [*usual, *_late_entries(column, names)]
    else:
        entries = [*known, *usual]
    return list(dict.fromkeys(_spelled(entry, names) for entry in entries))


def _choices_for_kind(
    column: str, choices: list[Choice], kind: str | None, post_names: FieldNames, names: Sequence[str]
) -> list[Choice]:
    """The choices for the id, time or author of a post of some `kind`, in a record that may describe others too."""
    if kind:
        named = _first_usual(column, post_names, prefix=f"{kind} ")
        if named:
            return [named]
        if column == "id" and holds_replies(kind):  # a reply's `post_id` is that of the post above it
            keys = {choice: plain_name(choice.paths[0].removeprefix(post_names.wrapper)) for choice in choices}
            return [choice for choice in choices if keys[choice] in ("id", "idstr")]
    if column == "created_at" or any(choice.paths[0] in post_names.all for choice in choices):
        return choices
    for level in post_names.levels()[1:]:
        around = [name for name in names if name != f"{level}name"]  # that may be a list's or a chat's
        found = _first_usual(column, FieldNames(around, level))
        if found:
            return [*choices, found]
    return choices


@lru_cache(maxsize=64)
def _by_name(names: tuple[str, ...], text: str | None, *, sampled: bool) -> tuple[Layout, FieldNames, Choices]:
    """The source, the names of the post's own fields, and the choices, which are empty if no name means text."""
    found = find_layout(names, text)
    if found is None:
        return USUAL, FieldNames(()), {}
    layout, post_names = found
    choices = {column: _choices(column, layout, post_names, sampled=sampled) for column in (*FIELDS, "received")}
    choices["flag"] = [Choice((name,)) for name in map(post_names.find, ("is_retweet", "retweet")) if name]
    if text is not None or layout is USUAL:
        text_path = text or choices["text"][0].paths[0]
        kind = kind_of_post(text_path.removeprefix(post_names.wrapper))
        for column in ("id", "created_at", "user"):
            choices[column] = _choices_for_kind(column, choices[column], kind, post_names, names=names)
    return layout, post_names, choices


class Matching:
    """Which fields of one file or frame give each column. Raises InputError if it is unsure of the text.

    With `sampled`, `names` come from the first records only, so the fields that the source may yet show are read too.
    """

    def __init__(self, name: str, names: Sequence[str], sample: Sample, options: ReadOptions, *, sampled: bool) -> None:
        self.name = name
        self._names = names
        self._options = options
        self._sampled = sampled
        self.guessed: list[str] = []
        """The columns that were told from their values."""
        self.unseen: dict[str, str] = {}
        """The options that name a field which the sample does not have."""
        self.rival_times: list[str] = []
        """The fields that could each be the time, if there is no telling which."""

        text = options.get("text")
        if text is not None and sampled and find_layout(names, text) is None:
            text = text.rpartition(".")[2]  # the rest of the path has led through lists to these posts
        self._match(text)
        values = self._first_values(sample)
        if text is None and (not self.choices or contents.holds_no_posts(self._texts(values))):
            self._guess_text(sample)
            values = self._first_values(sample)
        if not self.choices:
            raise no_text(name, names, options.get("text"))
        self.first_texts = [text for path in self.paths(["text"]) for text in values.get(path, ()) if text]
        if text is None:
            self._test_text(values, sample)
        if options.get("time") is None:
            self._test_time(values, sample)
        if options.get("id") is None:
            self._test_id(values, sample)

    def paths(self, columns: Sequence[str]) -> list[str]:
        """The fields that these columns are made from."""
        names = list(columns)
        if "created_at" in columns:
            names.append("received")
        if "retweeted" in columns:
            names += ["flag", "original", "text"] if self.choices["original"] else ["flag"]
        choices = [choice for name in names for choice in self.choices[name]]
        return list(dict.fromkeys(path for choice in choices for path in choice.paths))

    def _match(self, text: str | None) -> None:
        """Choose by the names and the options, with the text in this field if one is given."""
        self.layout, self.post_names, choices = _by_name(tuple(self._names), text, sampled=self._sampled)
        if text is None and self.post_names.wrapper and is_biography(choices["text"][0].paths[0]):
            choices = {}
        self.choices = dict(choices)
        for column, option in _OPTIONS.items():
            path = text if column == "text" else self._options.get(option)
            if choices and isinstance(path, str):
                found = FieldNames(self._names).find(path) or self.post_names.find(path)
                if found is None:
                    self.unseen[option] = path
                self.choices[column] = [Choice((found or path,))]

    def _first_values(self, sample: Sample) -> dict[str, list[str]]:
        """The first values of the fields that are to give the text and the time."""
        paths = [path for path in self.paths(["text", "created_at"]) if path in self._names] if self.choices else []
        return sample(paths) if paths else {}

    def _texts(self, values: dict[str, list[str]]) -> list[str]:
        """The text of each of the first records, with all its fields."""
        columns = (values[path] for path in self.paths(["text"]) if path in values)
        return ["\n".join(filter(None, row)) for row in zip_longest(*columns, fillvalue="")]

    def _guess_text(self, sample: Sample) -> None:
        """Take the one column that reads as prose."""
        prose = contents.prose_columns(sample(list(self._names)))
        if len(prose) > 1:
            raise NoTextError(f"{self.name}: {any_of(prose)}")
        if prose:
            self._match(prose[0])
            self.guessed.append("text")

    def _test_text(self, values: dict[str, list[str]], sample: Sample) -> None:
        """Refuse a text that repeats or passes over most of the records, if another field has words that vary."""
        if self.layout is USUAL and contents.is_printed(self.first_texts):
            raise NoTextError(
                f"{self.name}: its texts are whole records as Python prints them, such as "
                f"{self.first_texts[0][:40]!r}: save the records as JSON Lines, or take them as they are with "
                "--text (text=)"
            )
        texts = self._texts(values)
        fault = contents.fault_of_text(texts)
        if fault is None:
            return
        taken = self.paths(list(FIELDS))
        others = sample([name for name in self._names if name not in taken])
        rivals = contents.rivals_of_text(texts, others)
        if rivals:
            chosen = [path for path in self.paths(["text"]) if path in values]
            raise InputError(f"{self.name}: {chosen[0]!r} {fault}, so {any_of([*chosen, *rivals])}")

    def _test_time(self, values: dict[str, list[str]], sample: Sample) -> None:
        """If no field is named as the time, or that one cannot be read, look for one that can."""
        named = [choice for choice in self.choices["created_at"] if all(path in values for path in choice.paths)]
        for choice in named:
            times = chosen_values(choice, lambda path: strings([value or None for value in values[path]]))
            if contents.are_times(times, self._options):
                return
        taken = self.paths(COLUMNS)
        others = [name for name in self._names if name not in taken and (not named or is_time_name(name))]
        times = contents.time_columns(sample(others), self._options, ambiguous=not named) if others else []
        times = self._nearest(times)
        if len(times) == 1:
            self.choices["created_at"] = [*self.choices["created_at"], Choice((times[0],))]
            self.guessed.append("time")
        elif not named:
            self.rival_times = times

    def _test_id(self, values: dict[str, list[str]], sample: Sample) -> None:
        """A `post_id` that different texts share is that of the post above them. Deleting one must not delete all."""
        shared = self.post_names.find("post_id")
        if shared is None or [path for path in self.paths(["id"]) if path in self._names] != [shared]:
            return
        ids = sample([shared])[shared]
        posts = {(id_, text) for id_, text in zip(ids, self._texts(values), strict=False) if id_}
        distinct_ids = contents.count_distinct(ids)
        if distinct_ids and len(posts) >= _TEXTS_PER_SHARED_ID * distinct_ids:
            self.choices["id"] = []

    def _nearest(self, times: list[str]) -> list[str]:
        """Of these fields, the post's own, or else those of the nearest object around it. A usual name breaks a tie."""
        for level in self.post_names.levels():
            near = [name for name in times if name.startswith(level) and "." not in name[len(level) :]]
            if near:
                usual = _first_usual("created_at", FieldNames(near, level))
                return list(usual.paths) if usual else near
        return times
