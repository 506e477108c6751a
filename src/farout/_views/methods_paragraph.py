"""A paragraph for a paper's methods section, from what a run found and did."""

from farout import __version__
from farout._cleaning.cleaning import Cleaning
from farout._cleaning.planning import Action
from farout._registry import option_names
from farout._summary import Summary
from farout._wording import count, exact, listing, percent

_DONE = {
    Action.DROP: "removed",
    Action.CAP: "capped at the limit",
    Action.BLANK: "set to missing",
    Action.IMPUTE: "replaced by the expected value",
    Action.FLAG: "marked but left unchanged",
    Action.REPAIR: "corrected",
    Action.SET: "corrected",
}


def methods_paragraph(summary: Summary, cleaning: Cleaning) -> str:
    within = f" within each {summary.by}" if summary.groups else ""
    sentences = [
        f"We screened {count(summary.reported_rows, 'row')}{summary.scope} in {count(len(summary.checked), 'column')} "
        f"({listing(summary.checked, 10)}) for outliers{within} with farout {__version__}, using {_method(summary)}."
    ]
    if codes := [f"{exact(own.code.value)} in {own.column}" for own in summary.codes]:
        sentences.append(
            f"The values {listing(codes)} were taken to stand for missing data and left out of the screening."
        )
    found = f"{count(summary.findings, 'finding')} in {count(summary.flagged_rows, 'row')}"
    kept = f"Besides {count(summary.kept, 'finding')} that we reviewed and kept, this" if summary.kept else "This"
    sentences.append(f"{kept} gave {found} ({percent(summary.share)}).")
    return " ".join([*sentences, *_treatment(summary, cleaning)])


def _method(summary: Summary) -> str:
    options = summary.options
    if summary.method == "consensus":
        words = f"the agreement of at least {options['at_least']} of the methods {listing(options['methods'], 12)}"
    else:
        given = [f"{name} = {options[name]}" for name in option_names(summary.method) if options.get(name) is not None]
        rules = dict.fromkeys(summary.rules[name].rule for name in summary.checked)
        about = [*rules] if len(rules) == 1 and summary.method != "auto" else []
        words = f"the method {summary.method}" + (
            f" ({'; '.join(details)})" if (details := list(filter(None, about + given))) else ""
        )
    words += " as fitted on earlier data" * ("model" in options) + " together with stated rules" * ("rules" in options)
    return words + (f", on the {options['tail']} side only" if "tail" in options else "")


def _treatment(summary: Summary, cleaning: Cleaning) -> list[str]:
    own, default, sentences = cleaning.decisions.own, cleaning.decisions.default, []
    dropped = len(own.dropped)
    amounts = dict.fromkeys(_DONE.values(), 0)
    for action in own.action[own.action != Action.DROP].tolist():
        amounts[_DONE[Action(action)]] += 1
    reviewed = [f"{_were(amount, 'value')} {done}" for done, amount in amounts.items() if amount]
    if reviewed := [*reviewed, *[f"{_were(dropped, 'row')} removed"] * bool(dropped)]:
        sentences.append(f"On review, {listing(reviewed)}.")
    if default is not None:
        rest, on_rows = cleaning.undecided, default in (Action.DROP, Action.FLAG)
        amount = rest.flagged_rows if on_rows else cleaning.treated_findings
        treated = _were(amount, "row" if on_rows else "value")
        sentences.append(f"{'Of the rest' if reviewed else 'Of these'}, {treated} {_DONE[default]}.")
        if cleaning.coded_cells:
            sentences.append(f"In addition, {_were(cleaning.coded_cells, 'coded value')} {_DONE[default]}.")
        dropped += rest.flagged_rows * (default == Action.DROP)
    if dropped:
        sentences.append(f"That left {count(summary.rows - dropped, 'row')}.")
    return sentences or ["No value was changed and no row was removed."]


def _were(amount: int, noun: str) -> str:
    return f"{count(amount, noun)} {'was' if amount == 1 else 'were'}"
