"""Runs each test in an empty folder, and reports it in the form that Automake reads."""

import pytest

pytest.register_assert_rewrite("programs")
reported: list[str] = []


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_configure(config):
    # Explaining an assertion needs this option of the terminal plugin, which is switched off.
    config.option.verbose = 0


def report_case(report):
    reported.append(report.nodeid)
    verdict = "not ok" if report.failed else "ok"
    skip = f" # SKIP {report.longrepr[2]}" if report.skipped else ""
    print(f"{verdict} {len(reported)} - {report.nodeid}{skip}")
    print(f"# {getattr(report, 'duration', 0):.1f} s", flush=True)
    for line in report.longreprtext.splitlines() if report.failed else []:
        print("#", line)


def pytest_collectreport(report):
    if report.failed:
        report_case(report)


def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        report_case(report)


def pytest_sessionfinish():
    print(f"1..{len(reported)}")
