"""Checks against the input, where part of it is a picture or a PDF that no rule can read."""

from csv_evals.checks import grounding
from csv_evals.checks.criterion import Finding, Subject, Test
from csv_evals.display import listed, shorten
from csv_evals.language import tr


def unless_in_a_file(invented: Test, wider: Test | None = None) -> Test:
    """`wider` finds more. With no text to go by, a price cannot be told from another number."""

    def test(subject: Subject) -> Finding:
        finding = invented(subject)
        if not subject.case.files:
            return finding
        if wider and finding.found is False:
            finding = wider(subject)
        if finding.found is False:
            # The judge is asked about the whole criterion, since no formula can cite a picture.
            return Finding(False, finding.evidence, tentative=finding.tentative)
        return _in_doubt(finding)

    return test


def the_data_date(subject: Subject) -> Finding:
    finding = grounding.the_data_date(subject)
    if subject.case.files and not finding.found and (date := grounding.a_date(subject)).found:
        return _in_doubt(date)
    return finding


def _in_doubt(finding: Finding) -> Finding:
    what = tr(
        "{quotes} may come from the attachment, which only a judge or a person can read",
        quotes=listed(map(shorten, finding.quotes), 4),
    )
    return Finding(None, what, finding.quotes, may_be_in_a_file=True)
