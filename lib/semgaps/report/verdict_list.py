"""Show a scorecard: its tallies, its main claims, or every claim with its evidence."""

import re
from collections.abc import Collection, Iterable
from html import escape
from typing import Any

import pandas as pd
from IPython.display import HTML
from markdown_it import MarkdownIt

from semgaps.report.precision import CONTRADICTED, EXPLAINED, SIZE_UNKNOWN
from semgaps.report.rules import UNCOVERED_MESSAGE, VERDICTS
from semgaps.report.tables import wrap_table

RUN_TITLES = {"verdict": "At the paper's count", "precision_verdict": "In the precision run"}
BADGE_CAPTIONS = ["Paper's count", "Precision run"]
OPENING_GROUPS = {
    "Held": ["reproduced"],
    "Failed, wholly or in part": ["partly reproduced", "not reproduced"],
    "Open": ["undecided", "not testable"],
}
EVIDENCE_LEGEND = (
    "In the evidence, ✓ marks a part of a claim that holds, ≈ one that holds in most cases but not"
    " enough, ✗ one that fails and ? one that is open. A case within two Monte Carlo errors of its"
    " limit is too close to call. Where all should pass, none may clearly fail and at least half"
    " must clearly pass."
)
DISCREPANCY_SENTENCES = {
    CONTRADICTED: "We contradict the paper, on our reading of its design",
    EXPLAINED: "The paper's own Monte Carlo error could explain its report",
    SIZE_UNKNOWN: "The paper's own error is unknown, as it does not state the size of its trial",
}
DISCREPANCY_NOTE = (
    "The error here combines ours with that of a run of the paper's size. Chance explains a miss of"
    " up to two errors in the deciding case."
)
MARGINAL_SENTENCE = (
    "Reproduced in the precision run, although a point estimate misses its limit by less than two"
    " errors"
)
SENSITIVITY_TITLE = "Sensitivity analysis, chosen after seeing the results"
SENSITIVITY_NOTE = "Medians over cells and parameters replace the means. It changes no verdict."


def summarize_verdicts(card: pd.DataFrame) -> str:
    """Return a sentence that counts the verdicts of a scorecard at the paper's count."""
    return f"Of {len(card)} claims: {count_verdicts(card.verdict)}."


def count_verdicts(verdicts: pd.Series) -> str:
    """Return a phrase with the number of each verdict in a column of a scorecard."""
    counts = verdicts.value_counts()
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if verdict in counts)


def select_covered_claims(card: pd.DataFrame) -> pd.DataFrame:
    """Return every claim if the run has all the published cells, and else those that it tests."""
    if (card.evidence == UNCOVERED_MESSAGE).any():
        return card[card.verdict != "not testable"]
    return card


def select_opening_claims(card: pd.DataFrame) -> pd.DataFrame:
    """Return the covered claims that are headlines, not reproduced, or contradicted."""
    covered = select_covered_claims(card)
    has_failed = covered[_list_verdict_columns(card)].eq("not reproduced").any(axis=1)
    if "discrepancy" in covered:
        has_failed |= covered.discrepancy == CONTRADICTED
    return covered[covered.headline | has_failed]


def verdicts(
    card: pd.DataFrame, headlines: bool = False, *, explained_ids: Collection[str] = ()
) -> HTML:
    """List the claims that a run covers. Each expands to its evidence.

    Parameters
    ----------
    card : pandas.DataFrame
        From `scorecard`.
    headlines : bool
        Whether to list only the headline claims and those not reproduced or contradicted, followed
        by the tallies. These link to the full list, which must be on the same page.
    explained_ids : collection of str
        The claims that `ChapterPage.explain_claims` discusses on the same page.
    """
    covered = select_covered_claims(card)
    if covered.empty:
        return HTML("<p>This run covers none of the paper's claims at the paper's settings.</p>")
    summary = summarize_verdicts(card)
    title = "Every claim, with its verdict"
    if len(covered) < len(card):
        title = "The claims that this run covers"
        counts = count_verdicts(covered.verdict)
        summary = f"This run covers {len(covered)} of {len(card)} claims: {counts}."
    if headlines:
        ending = tabulate_verdicts(card).data if "precision" in card.attrs else f"<p>{summary}</p>"
        return HTML(_render_opening(select_opening_claims(card), explained_ids) + ending)
    items = [_render_claim(claim, explained_ids, is_target=True) for claim in covered.itertuples()]
    note = f"{card.attrs.get('precision', summary)} {EVIDENCE_LEGEND}"
    body = _render_list(card, items)
    return wrap_table(body, title, note, covered.drop(columns="headline"), folded=True)


def tabulate_verdicts(card: pd.DataFrame, page: str = "") -> HTML:
    """Count each verdict of a scorecard, with a link to the evidence of every claim.

    Parameters
    ----------
    card : pandas.DataFrame
        From `scorecard`, with ``precision=True``.
    page : str, optional
        The address of the page that lists the claims, if it is not this one.
    """
    rows = []
    for verdict in VERDICTS:
        groups = [card[card[column] == verdict] for column in RUN_TITLES]
        if any(map(len, groups)):
            cells = "".join(
                f"<td><b>{len(group)}</b> {_render_links(group, page)}</td>" for group in groups
            )
            rows.append(f'<tr><th scope="row">{_render_badge(verdict)}</th>{cells}</tr>')
    header = "".join(f"<th>{title}</th>" for title in [f"All {len(card)}", *RUN_TITLES.values()])
    table = f"<table><thead><tr>{header}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
    paragraphs = "".join(f"<p>{text}</p>" for text in _list_tally_notes(card, page))
    return HTML(f'<div class="sg-claims sg-tally">{table}{paragraphs}</div>')


def render_explanations(text: str, claim_ids: Iterable[str]) -> tuple[HTML, set[str]]:
    """Render Markdown `text` with each claim's id linked to its evidence, and return those ids."""
    mentioned_ids: set[str] = set()

    def link_claim(match: re.Match[str]) -> str:
        claim_id = match[0]
        anchor = "" if claim_id in mentioned_ids else f' id="discussion-{claim_id}"'
        mentioned_ids.add(claim_id)
        return f'<a{anchor} href="#claim-{claim_id}">{claim_id}</a>'

    html = MarkdownIt("commonmark", {"html": False}).render(text)
    # The lookahead skips an id that is inside a tag.
    pattern = rf"\b({'|'.join(re.escape(escape(name)) for name in claim_ids)})\b(?![^<]*>)"
    html = re.sub(pattern, link_claim, html)
    return HTML(f'<div class="sg-discussion">{html}</div>'), mentioned_ids


def _list_tally_notes(card: pd.DataFrame, page: str) -> list[str]:
    notes = [
        f"{sentence}: {_render_links(claims, page)}."
        for discrepancy, sentence in DISCREPANCY_SENTENCES.items()
        if len(claims := card[card.discrepancy == discrepancy])
    ]
    if card.marginal.any():
        notes.append(f"{MARGINAL_SENTENCE}: {_render_links(card[card.marginal], page)}.")
    outcomes = [
        f"{verdict} {_render_links(claims, page)}"
        for verdict in VERDICTS
        if len(claims := card[card.sensitivity_verdict == verdict])
    ]
    if outcomes:
        notes.append(f"{SENSITIVITY_TITLE}, with medians in place of means: {'; '.join(outcomes)}.")
    return [*notes, escape(card.attrs["precision"])]


def _list_verdict_columns(card: pd.DataFrame) -> list[str]:
    return [column for column in RUN_TITLES if column in card]


def _render_opening(claims: pd.DataFrame, explained_ids: Collection[str]) -> str:
    """Group `claims` by their most precise verdict."""
    final_verdicts = claims[_list_verdict_columns(claims)[-1]]
    lists = []
    for title, group_verdicts in OPENING_GROUPS.items():
        group = claims[final_verdicts.isin(group_verdicts)]
        items = [_render_claim(claim, explained_ids) for claim in group.itertuples()]
        if items:
            lists.append(_render_list(claims, items, title))
    return f"{''.join(lists)}<p>Open a finding to see its evidence.</p>"


def _render_list(card: pd.DataFrame, items: list[str], title: str = "") -> str:
    captions = ""
    if "precision_verdict" in card:
        spans = "".join(f"<span>{caption}</span>" for caption in BADGE_CAPTIONS)
        captions = f'<span class="sg-badges">{spans}</span>'
    header = f"<header>{captions}<b>{title}</b></header>" if captions or title else ""
    return f'<div class="sg-claims">{header}{"".join(items)}</div>'


def _render_claim(claim: Any, explained_ids: Collection[str], is_target: bool = False) -> str:
    """Render one row of a scorecard. A page has one target of the links to each claim."""
    claim_id = escape(claim.id)
    badges = "".join(
        _render_badge(getattr(claim, column)) for column in RUN_TITLES if hasattr(claim, column)
    )
    tag = claim_id
    source = f"In the paper: {escape(claim.place)}."
    if claim.calibration:
        tag += ", calibration"
        source += " We used it to choose a reading of the paper, so it is no independent test."
    if claim_id in explained_ids:
        source += f' See <a href="#discussion-{claim_id}">our discussion of {claim_id}</a>.'
    wording = f"<span>{escape(claim.claim)} <small>{tag}</small></span>"
    summary = f'<summary><span class="sg-badges">{badges}</span> {wording}</summary>'
    # A link to the content of a closed <details> opens it, unlike a link to the element itself.
    anchor = f' id="claim-{claim_id}"' if is_target else ""
    content = f"<div{anchor}>{_render_evidence(claim)}<p>{source}</p></div>"
    return f"<details>{summary}{content}</details>"


def _render_evidence(claim: Any) -> str:
    if not hasattr(claim, "precision_verdict"):
        return _render_lines(claim.evidence)
    sections = [(RUN_TITLES["verdict"], "", claim.evidence)]
    if claim.precision_evidence == claim.evidence:
        sections.append((RUN_TITLES["precision_verdict"], "The evidence is the same.", ""))
    else:
        sections.append((RUN_TITLES["precision_verdict"], "", claim.precision_evidence))
    if claim.discrepancy:
        note = "" if claim.discrepancy == SIZE_UNKNOWN else DISCREPANCY_NOTE
        sections.append(
            (DISCREPANCY_SENTENCES[claim.discrepancy], note, claim.discrepancy_evidence)
        )
    if claim.sensitivity_verdict:
        title = f"{SENSITIVITY_TITLE}: {claim.sensitivity_verdict}"
        sections.append((title, SENSITIVITY_NOTE, claim.sensitivity_evidence))
    return "".join(
        f"<p><b>{title}.</b> {note}</p>{_render_lines(lines)}" for title, note, lines in sections
    )


def _render_lines(text: str) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in text.splitlines())
    return f"<ul>{items}</ul>" if items else ""


def _render_badge(verdict: str) -> str:
    return f'<b class="sg-verdict sg-{verdict.replace(" ", "-")}">{verdict}</b>'


def _render_links(claims: pd.DataFrame, page: str) -> str:
    return ", ".join(
        f'<a href="{escape(f"{page}#claim-{claim_id}")}" title="{escape(wording)}">'
        f"{escape(claim_id)}</a>"
        for claim_id, wording in zip(claims.id, claims.claim, strict=True)
    )
