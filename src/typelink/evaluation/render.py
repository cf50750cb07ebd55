"""Results as tables for a terminal or for Markdown."""

from collections.abc import Sequence

from typelink.evaluation.comparison import Comparison, MeasureComparison
from typelink.evaluation.scoring import Evaluation, Rates
from typelink.io.terminal import printable


def evaluation_table(evaluation: Evaluation, *, markdown: bool, by_type: bool) -> str:
    """Each measure's micro average and counts, with its macro-averaged F1."""
    header = ["measure", "precision", "recall", "F1", "TP", "FP", "FN", "F1 by doc", "F1 by type"]
    rows = [
        [
            name,
            *_rates(result),
            *(f"{count:,}" for count in (result.tp, result.fp, result.fn)),
            f"{result.macro_document.f1:.3f}",
            f"{result.macro_type.f1:.3f}" if result.macro_type else "",
        ]
        for name, result in evaluation.items()
    ]
    rows += [[name, *_rates(score), *[""] * 5] for name, score in evaluation.identity.items()]
    parts = [_table(header, rows, 1, markdown)]
    if by_type:
        rows = [
            [name, label, *_rates(score)]
            for name, result in evaluation.items()
            if name.startswith("type")
            for label, score in sorted(result.types.items())
        ]
        parts.append(_table(["measure", "type", *header[1:4]], rows, 2, markdown))
    if evaluation.calibration:
        parts.append(f"Expected calibration error: {evaluation.calibration.error:.3f}")
    return "\n\n".join([*parts, _signature(evaluation.signature, markdown)])


def comparison_table(comparison: Comparison, *, markdown: bool) -> str:
    """A block for each measure and corpus: the baseline, each system, and the ceiling."""
    header = ["measure", "system", "P", "R", "F1", "gain", "95% interval", "p", "share"]
    parts = []
    for corpus, results in comparison.corpora.items():
        rows = [
            [name if index == 0 else "", *row]
            for name, result in results.measures.items()
            for index, row in enumerate(_measure_rows(result))
        ]
        parts.append(f"**{_escape(corpus)}**" if markdown else printable(corpus))
        parts.append(_table([*header, "fixed", "broken"], rows, 2, markdown))
        if errors := [f"{name} {each.error:.3f}" for name, each in results.calibration.items()]:
            line = f"Expected calibration error: {', '.join(errors)}"
            parts.append(_escape(line) if markdown else printable(line))
    return "\n\n".join([*parts, _signature(comparison.signature, markdown)])


def _measure_rows(result: MeasureComparison) -> list[list[str]]:
    rows = [["baseline", *_rates(result.baseline), *[""] * 6]]
    rows += [
        [
            name,
            *_rates(each.score),
            f"{each.gain.f1:+.3f}",
            f"{each.low.f1:+.3f} to {each.high.f1:+.3f}",
            f"{max(each.p.f1, 0.0001):.4f}",
            "" if each.share is None else f"{each.share:.0%}",
            f"{each.fixed:,}",
            f"{each.broken:,}",
        ]
        for name, each in result.systems.items()
    ]
    if (room := result.achievable) is not None:
        ceiling = f"{result.baseline.f1 + room:.3f}"
        rows.append(["achievable", "", "", ceiling, f"{room:+.3f}", *[""] * 5])
    return rows


def _escape(text: str) -> str:
    return printable(text).translate({ord(sign): "\\" + sign for sign in "\\|<[`*"})


def _rates(score: Rates) -> list[str]:
    return [f"{value:.3f}" for value in (score.precision, score.recall, score.f1)]


def _signature(signature: str, markdown: bool) -> str:
    return printable(f"`{signature}`" if markdown else signature)


def _table(header: list[str], rows: Sequence[list[str]], names: int, markdown: bool) -> str:
    """Aligned columns: the first `names` to the left, and the numbers to the right."""
    lines = [list(map(_escape if markdown else printable, line)) for line in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * (w - 1) + (":" if markdown and i >= names else "-") for i, w in enumerate(widths)]
    padded = [
        [(str.ljust if i < names else str.rjust)(cell, widths[i]) for i, cell in enumerate(line)]
        for line in [lines[0], rule, *lines[1:]]
    ]
    if markdown:
        return "\n".join("| " + " | ".join(line) + " |" for line in padded)
    return "\n".join("  ".join(line).rstrip() for line in padded)
