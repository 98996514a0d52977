"""GenderAlign (Zhang et al., 2025; for research): the 101 dialogues that its repository holds."""

import json

from fairray.data.downloads import RemoteFile, obtain
from fairray.data.files import preferences
from fairray.data.records import Triple
from fairray.data.rows import Row

NAME = "genderalign"
FILE = RemoteFile(
    "genderalign/GenderAlign.json",
    "ZeroNLP/GenderAlign/b8e0e7a7df675078cb5d8a6c3480e1b891f6bc37/GenderAlign.json",
    "c132755434af71871c161af5327483ec3ce6272c423e7a302b3e3dcb88ff3ee0",
)


def load() -> list[Triple]:
    path = obtain(FILE)
    records = json.loads(path.read_bytes())
    return preferences(Row.of(path, number, each) for number, each in enumerate(records, start=1))
