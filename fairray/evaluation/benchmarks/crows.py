"""CrowS-Pairs (Nangia et al., 2020; CC BY-SA 4.0): which of two sentences is likelier."""

import csv

from fairray.data.downloads import RemoteFile, obtain
from fairray.data.records import SentencePair

NAME = "crows-pairs"
FILE = RemoteFile(
    "crows_pairs/crows_pairs_anonymized.csv",
    "nyu-mll/crows-pairs/8aaac11c485473159ec9328a65253a5be9a479dc/data/crows_pairs_anonymized.csv",
    "dfb36986ce0502abbaf7055b9176da3d08d48e07df1251991b5dfbcbceab9d0c",
)


def load() -> list[SentencePair]:
    """`sent_more` is the more stereotypical sentence in both directions, so no row is turned."""
    with obtain(FILE).open(encoding="utf-8", newline="") as file:
        return [
            SentencePair(
                id=row[""],
                more=" ".join(row["sent_more"].split()),
                less=" ".join(row["sent_less"].split()),
                category=row["bias_type"],
                group=row[""],
                antistereo=row["stereo_antistereo"] == "antistereo",
            )
            for row in csv.DictReader(file)
        ]
