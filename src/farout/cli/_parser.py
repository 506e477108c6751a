"""The command's arguments."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import Field, fields
from functools import cache
from typing import Any, NoReturn

from farout import __version__
from farout._errors import FaroutError

_ACTIONS = ["drop", "cap", "blank", "impute", "flag"]
_EXITS = "exit codes: 0 done, with or without findings; 1 --fail-over exceeded or a clean refused; 2 bad usage or input"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise FaroutError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def share(text: str) -> float:
    value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if value == 1 and not text.endswith("%"):
        raise argparse.ArgumentTypeError("1 could mean one row, 1% or all rows. Write 1% or 100%, or 0 to allow no row")
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError("give a fraction from 0 to 1, such as 0.01, or a percentage, such as 1%")
    return value


def _delimiter(text: str) -> str:
    return "\t" if text.lower() in ("tab", "\\t") else text


@cache
def _common() -> _Parser:
    """Every option here, but for `file` and `overwrite`, is a keyword of `farout.scan`."""
    from farout._registry import METHODS

    parser = _Parser(add_help=False)
    parser.add_argument(
        "file", metavar="FILE", help="CSV, TSV, xlsx, Parquet, Arrow, JSON Lines, or - for standard input"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that already exist")

    columns = parser.add_argument_group("columns")
    add = columns.add_argument
    add("--columns", action="append", metavar="A,B", help="check only these")
    add("--ignore", action="append", metavar="A,B", help="check all but these")
    add("--by", action="append", metavar="GROUP", help="judge each row within its group")
    timing = columns.add_mutually_exclusive_group().add_argument
    timing("--time", action="append", metavar="COLUMN", help="the time of each row; by default auto looks for one")
    timing("--no-time", dest="time", action="store_const", const=False, help="do not take the table for series in time")
    add("--since", metavar="TIME", help="learn from every row, but report only those from this time on")
    add("--id", action="append", metavar="COLUMN", help="show this column with each finding")
    add("--missing", action="append", metavar="[COLUMN=]V,W", help="values that stand for missing; repeatable")

    add = parser.add_argument_group("what you know").add_argument
    add("--rules", metavar="FILE.toml", help="bounds, allowed values, codes, roles and row checks; see farout rules")
    add("--where", metavar="SQL", help="fit and judge only these rows; cleaning keeps the others")
    add("--tail", choices=["upper", "lower"], help="flag only the values on one side")
    add("--decisions", metavar="FILE", help="a --findings file with decision or new_value filled in")

    add = parser.add_argument_group("method").add_argument
    add("--method", metavar="M", help=f"{', '.join(METHODS)}; the first is the default")
    add("--model", metavar="MODEL.json", help="judge with a saved model instead of fitting")
    add("--methods", metavar="A,B,C", help="for compare and --at-least (auto,sigma,zscore,iqr,envelope,forest)")
    add("--at-least", type=int, metavar="K", help="flag the rows that at least K of --methods flag")
    takers: dict[str, dict[str, Field[Any]]] = defaultdict(dict)
    for name, method in METHODS.items():
        for option in fields(method):
            takers[option.name][name] = option
    for name, own in takers.items():
        about, flag = next(iter(own.values())).metadata, f"--{name.replace('_', '-')}"
        defaults = ", ".join(
            method if option.default is None else f"{method} {option.default}" for method, option in own.items()
        )
        how: Any = (
            {"action": "store_true", "default": None}
            if about["parse"] is bool
            else {"type": about["parse"], "metavar": "N"}
        )
        add(flag, help=f"{about['help']} ({defaults})".replace("%", "%%"), **how)

    add = parser.add_argument_group("reading (worked out from the file unless given)").add_argument
    add("--sheet", help="a workbook's sheet, by name or by number from 1")
    add("--header", type=int, metavar="LINE", help="the line of the column names")
    add("--no-header", dest="header", action="store_const", const=False, help="the first row is data")
    add("--delimiter", type=_delimiter, metavar="CHAR", help="such as ';' or tab")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="for dates such as 03/04/2024")
    add("--encoding", help="such as utf-8, utf-16 or cp1252")
    add("--engine", choices=["auto", "memory", "stream", "spark"], help="auto streams files over 512 MB")
    add("--master", metavar="URL", help="with --engine spark: a cluster instead of an embedded Spark")
    return parser


def scan_options(arguments: argparse.Namespace) -> dict[str, object]:
    names = vars(_common().parse_args(["-"])).keys() - {"file", "overwrite"}
    return {name: value for name, value in vars(arguments).items() if name in names and value is not None}


def build_parser(words: Sequence[str]) -> argparse.ArgumentParser:
    """A command that is not among `words` goes without the common options, which need the numeric libraries."""
    about = "Find the outliers in a table, see why each is one, and treat them without harming the rest."
    parser = _Parser(prog="farout", description=about, epilog=_EXITS, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"farout {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        usage = f"farout {name} FILE [options]"
        return commands.add_parser(
            name,
            parents=[_common()] if name in words else [],
            help=summary,
            description=summary,
            usage=usage,
            prog=f"farout {name}",
            epilog=_EXITS,
            allow_abbrev=False,
        )

    add = command("scan", "list what stands out").add_argument
    add("--json", action="store_true", help="print everything as JSON")
    add("--findings", metavar="OUT.csv", help="write all findings to a file, to review")
    add("--fail-over", type=share, metavar="SHARE", help="exit 1 if more than this share is flagged, or on a problem")

    add = command("clean", "treat the findings; without --action or --decisions, preview each treatment").add_argument
    add("--action", choices=_ACTIONS, help="drop rows; cap, blank or impute cells; or flag in added columns")
    add("-o", "--output", metavar="OUT", help="its ending picks the format; - for standard output")
    add("--log", metavar="CHANGES.csv", help="list every change with its old value, new value and reason")
    add("--force", action="store_true", help="clean even if 30%% or more of the rows are flagged")

    add = command("explain", "say why a line or a column was flagged, or why not").add_argument
    add("--line", type=int, metavar="N", help="as an editor or a spreadsheet numbers it")
    add("--row", type=int, metavar="N", help="counted from 0, for files without lines")
    add("--column", metavar="NAME")

    for name, summary in (
        ("compare", "run several methods side by side"),
        ("plot", "draw a column, a pair or an overview"),
    ):
        add = command(name, summary).add_argument
        add("-o", "--output", metavar="OUT.png", required=name == "plot", help="a .png, .svg or .pdf file")
        add("--column", metavar="NAME", help="the column to draw")
        add("--against", metavar="NAME", help="a second column, or the time column")
        if name == "compare":
            add("--json", action="store_true", help="print everything as JSON")
        else:
            add(
                "--kind",
                choices=["column", "scatter", "series", "scores", "map", "correlations"],
                help="by default, what the other options imply",
            )
            add("--action", choices=_ACTIONS[:-1], help="show a column or the correlations before and after this")

    add = command("report", "write a one-file HTML report").add_argument
    add("-o", "--output", metavar="OUT.html", required=True)
    add("--action", choices=_ACTIONS, help="the treatment whose effect is shown (drop)")

    command("rules", "draft a file for --rules from a scan").add_argument(
        "-o", "--output", metavar="RULES.toml", required=True
    )
    command("fit", "learn from a table and save a model").add_argument(
        "-o", "--output", metavar="MODEL.json", required=True
    )
    return parser
