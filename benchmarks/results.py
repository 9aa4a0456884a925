"""The tables that scenarios produce, and their publication in docs/performance.md."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from matplotlib.figure import Figure

DOCS_DIRECTORY = Path(__file__).resolve().parent.parent / "docs"


class IncorrectResultError(Exception):
    pass


def check_result(condition: object, message: str) -> None:
    if not condition:
        raise IncorrectResultError(message)


@dataclass
class Table:
    name: str
    header: Sequence[str]
    rows: list[Sequence[str]] = field(default_factory=list)
    chart: Figure | None = None

    def add_row(self, *cells: str) -> None:
        self.rows.append(cells)
        print(" ", " | ".join(cells), flush=True)

    def __str__(self) -> str:
        alignment = ["---", *["--:"] * (len(self.header) - 1)]
        return "\n".join(f"| {' | '.join(row)} |" for row in (self.header, alignment, *self.rows))

    def publish(self) -> None:
        """Replaces the text between this table's markers. If the page has none, it appends them and the table."""
        page, text = DOCS_DIRECTORY / "performance.md", str(self)
        if self.chart:
            (DOCS_DIRECTORY / "charts").mkdir(exist_ok=True)
            self.chart.savefig(DOCS_DIRECTORY / "charts" / f"{self.name}.png", dpi=110)
            text += f"\n\n![{self.chart.get_suptitle()}](charts/{self.name}.png)"
        start, end = f"<!-- {self.name} -->", "<!-- end -->"
        block = f"{start}\n{text}\n{end}"
        content, match_count = re.subn(f"{start}.*?{end}", lambda _: block, page.read_text(), flags=re.S)
        if not match_count:
            print(f"{page} has no {start}, so the table was appended.", flush=True)
            content += f"\n{block}\n"
        page.write_text(content)


def get_percentile(values: Sequence[float], fraction: float) -> float:
    return sorted(values)[min(len(values) - 1, int(fraction * len(values)))]
