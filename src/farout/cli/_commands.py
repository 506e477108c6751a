"""Each command, as a few calls to the public API."""

import json
import warnings
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from farout import _progress as progress
from farout import api
from farout._errors import FaroutError
from farout._forks import uses_polars
from farout._io.formats import output_format
from farout._io.output.staging import check_targets, staged
from farout._io.output.streams import is_standard_output, output_name
from farout._scanning.checklist import rules_of
from farout._views import terminal
from farout._wording import count, listing, percent, printable, spoken
from farout.cli._parser import scan_options
from farout.result import Result, result_of


@dataclass
class Outcome:
    text: str = ""
    # Why the exit code is 1.
    failure: str = ""
    # Standard output carries a file, so the text goes to standard error.
    aside: bool = False


def _result(arguments: Namespace) -> Result:
    options: dict[str, Any] = scan_options(arguments)
    if "model" in options:
        return api.load(options.pop("model")).scan(arguments.file, **options)
    if "at_least" in options:
        at_least, decisions = options.pop("at_least"), options.pop("decisions", None)
        agreed = api.compare(arguments.file, **_without(options, "method")).consensus(at_least)
        return result_of(replace(agreed._scan, options=agreed._scan.options | {"decisions": decisions}), decisions)
    if "methods" in options:
        raise FaroutError("--methods needs --at-least K here. For one method, use --method.")
    return api.scan(arguments.file, **options)


def _without(options: dict[str, Any], *names: str) -> dict[str, Any]:
    for name in options.keys() & names:
        raise FaroutError(f"--{name.replace('_', '-')} does not apply here. Leave it out.")
    return options


def _json(report: dict[str, Any]) -> str:
    # One record to a line: quick to write, and still easy to read and to grep.
    def member(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n  " + ",\n  ".join(map(encode, value)) + "\n ]"
        return encode(value)

    encode = json.JSONEncoder(allow_nan=False).encode
    return "{\n" + ",\n".join(f" {encode(key)}: {member(value)}" for key, value in report.items()) + "\n}"


def _scan(arguments: Namespace) -> Outcome:
    if arguments.json and arguments.findings and is_standard_output(arguments.findings):
        raise FaroutError("--json and --findings - would both use standard output. Give --findings a file name.")
    result = _result(arguments)
    outcome = Outcome(_json(result.to_dict()) if arguments.json else repr(result))
    if arguments.findings:
        result.save_findings(arguments.findings, overwrite=arguments.overwrite)
    if arguments.fail_over is not None and result.share > arguments.fail_over:
        allowed, recent = percent(arguments.fail_over), f" since {arguments.since}" if arguments.since else ""
        outcome.failure = f"{percent(result.share)} of the rows{recent} are flagged; --fail-over allows {allowed}."
    if arguments.fail_over is not None and result.problems:
        outcome.failure = " ".join(
            filter(None, [*(problem["message"] for problem in result.problems[:3]), outcome.failure])
        )
    return outcome


def _is_preview(arguments: Namespace) -> bool:
    return arguments.action is None and arguments.decisions is None


def _clean(arguments: Namespace) -> Outcome:
    action, output, log = arguments.action, arguments.output, arguments.log
    if _is_preview(arguments):
        return Outcome(terminal.preview_text(_result(arguments)._summary))
    if output is None:
        raise FaroutError("Say where to write the cleaned table: -o OUT, or -o - for standard output.")
    result = _result(arguments)
    result.clean(action, output, log=log, force=arguments.force, overwrite=arguments.overwrite)
    return Outcome(
        terminal.cleaned_text(
            result._summary, result._cleaning(action, None), output_name(output), log and output_name(log)
        )
    )


def _explain(arguments: Namespace) -> Outcome:
    return Outcome(_result(arguments).explain(line=arguments.line, row=arguments.row, column=arguments.column))


def _save_figure(draw: Callable[[], Any], arguments: Namespace) -> None:
    from farout._views.canvas import picture_format, save

    picture_format(arguments.output)
    save(draw(), arguments.output, [arguments.file, arguments.model], arguments.overwrite)


def _compare(arguments: Namespace) -> Outcome:
    comparison = api.compare(
        arguments.file, **_without(scan_options(arguments), "method", "model", "at_least", "decisions")
    )
    if arguments.output:
        _save_figure(lambda: comparison.plot(arguments.column, arguments.against), arguments)
    return Outcome(_json(comparison.to_dict()) if arguments.json else repr(comparison))


def _plot(arguments: Namespace) -> Outcome:
    _save_figure(
        lambda: _result(arguments).plot(
            arguments.column, arguments.against, kind=arguments.kind, action=arguments.action
        ),
        arguments,
    )
    return Outcome(printable(f"Wrote {output_name(arguments.output)}."))


def _report(arguments: Namespace) -> Outcome:
    from farout._views.phrases import verdict

    result = _result(arguments)
    progress.stage("drawing")
    result.report(arguments.output, action=arguments.action, overwrite=arguments.overwrite)
    return Outcome(printable(f"{verdict(result._summary)}. Wrote {output_name(arguments.output)}."))


def _rules(arguments: Namespace) -> Outcome:
    from farout._views.rules_draft import draft

    result = _result(arguments)
    text = draft(result._summary, {column["name"]: column["role"] or "other" for column in result.columns})
    with staged([arguments.output], result._scan.inputs, arguments.overwrite) as (path,):
        path.write_text(text, encoding="utf-8")
    return Outcome(printable(f"Wrote {output_name(arguments.output)}. Edit it, and pass it as --rules."))


def _fit(arguments: Namespace) -> Outcome:
    options = _without(scan_options(arguments), "model", "methods", "at_least", "since", "decisions")
    model = api._fit_model(arguments.file, str(options.pop("method", "auto")), options, skips_ids=True)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model.save(arguments.output, overwrite=arguments.overwrite)
    _, rows, checklist = model._fitted
    done = f"Fitted {model.method} on {count(rows, 'row')} and {count(len(rules_of(checklist.checks)), 'column')}."
    watched = [*rules_of(checklist.checks), *checklist.unchecked_but_watched]
    identifiers = [
        name for name, column in checklist.schema.columns.items() if column.skipped.startswith("an identifier")
    ]
    watched = [name for name in dict.fromkeys(watched) if name not in identifiers]
    done += f" Wrote {output_name(arguments.output)}."
    columns = [f"It watches {listing(watched, 50) or 'no column'}."] + [
        f"Left out as identifiers: {listing(identifiers, 50)}."
    ] * bool(identifiers)
    notes = [f"Note: {spoken(note)}" for note in filter(None, [*checklist.notes, model._privacy_warning])]
    return Outcome("\n".join(map(printable, [done, *columns, *notes])))


_COMMANDS = {
    "scan": _scan,
    "clean": _clean,
    "explain": _explain,
    "compare": _compare,
    "plot": _plot,
    "report": _report,
    "rules": _rules,
    "fit": _fit,
}


@uses_polars
def run(arguments: Namespace) -> Outcome:
    previewing = arguments.command == "clean" and _is_preview(arguments)
    targets = [
        target
        for name in ("output", "log", "findings")
        if (target := getattr(arguments, name, None)) and not previewing
    ]
    # Before the work, so that a slip in a path costs no time.
    check_targets(targets, [arguments.file, arguments.model, arguments.decisions, arguments.rules], arguments.overwrite)
    for target in targets if arguments.command in ("scan", "clean") else ():
        output_format(target, "csv", arguments.file)
    outcome = _COMMANDS[arguments.command](arguments)
    outcome.aside = any(map(is_standard_output, targets))
    return outcome
