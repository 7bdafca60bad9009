"""Findings as JUnit XML: one test case for each rule, and one for the gate as a whole."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from heldout.render.phrases import printable
from heldout.schema.findings import Judgement


def junit_text(record: Judgement, job: str) -> str:
    suites = Element("testsuites")
    suite = SubElement(suites, "testsuite", name=f"heldout {job}")
    for finding in record.findings:
        case = SubElement(suite, "testcase", classname=f"heldout.{finding.question}", name=finding.rule)
        if reasons := [stop.why for stop in record.stops if stop.rule == finding.rule]:
            SubElement(case, "error" if finding.broken else "failure", message=printable(reasons[0]))
        elif finding.status == "skipped":
            SubElement(case, "skipped", message=printable(finding.summary))
        SubElement(case, "system-out").text = printable(f"{finding.status}: {finding.summary}")
    gate = SubElement(suite, "testcase", classname="heldout", name=job)
    if unclaimed := [stop.why for stop in record.stops if stop.rule is None]:
        SubElement(gate, "failure", message=printable(" ".join(unclaimed)))
    elif record.findings and all(finding.status == "skipped" for finding in record.findings):
        # Nothing was checked, so nothing passed.
        SubElement(gate, "skipped", message=printable(record.summary))
    SubElement(gate, "system-out").text = "\n".join(
        map(printable, [record.summary, *(f"Not checked: {each}" for each in record.not_checked)])
    )
    for total, path in {
        "tests": "testcase",
        "failures": "*/failure",
        "errors": "*/error",
        "skipped": "*/skipped",
    }.items():
        suite.set(total, str(len(suite.findall(path))))
    indent(suites)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(suites, encoding="unicode")}\n'
