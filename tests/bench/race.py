#!/usr/bin/env python3
"""Race csv-evals against its peers on a stand-in model server. See README.md."""

import argparse
import csv
import json
import math
import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, replace
from http.client import HTTPConnection
from pathlib import Path

from peers.common import read_cases

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Scenario:
    rows: int
    latency: float = 0
    judge: bool = False
    concurrency: int | None = None  # None leaves each tool's default
    cache: bool | None = None  # likewise
    rps: int = 0
    fail_rate: float = 0
    garbage: bool = False  # the judge answers in prose, with no verdict
    warm: bool = False  # an untimed run fills the cache first
    stop: int = 0  # an untimed run gets this signal half-way first

    def floor(self):
        """Seconds needed with no overhead, one judge call a row and a limit for each model."""
        rounds = math.ceil(self.rows / (self.concurrency or self.rows)) + self.judge
        throttle = (self.rows - self.rps) / self.rps + self.latency if self.rps else 0
        return 0 if self.warm or self.stop else max(rounds * self.latency, throttle)


SCENARIOS = {
    "quick": Scenario(8, 0.5),
    "core": Scenario(300, 1, judge=True),
    "core-tuned": Scenario(300, 1, judge=True, concurrency=64),
    "overhead": Scenario(2000, concurrency=64, cache=False),
    "rerun": Scenario(300, 1, judge=True, cache=True, warm=True),
    "throttled": Scenario(300, 0.5, rps=20),
    "flaky": Scenario(300, 0.2, fail_rate=0.2),
}
STRESS = {
    "garbage": Scenario(20, judge=True, garbage=True),
    "sigint": Scenario(200, 0.5, concurrency=8, cache=True, stop=signal.SIGINT),
    "sigkill": Scenario(200, 0.5, concurrency=8, cache=True, stop=signal.SIGKILL),
    "large": Scenario(20000, concurrency=64, cache=False),
}
PYTHON_PEERS = {
    "bare-sdk": "sdk",
    "inspect": "inspect",
    "pydantic": "pydantic",
    "deepeval": "deepeval",
}
OFFLINE = {
    **{
        f"PROMPTFOO_DISABLE_{x}": "1"
        for x in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")
    },
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    "PYDANTIC_AI_NO_BANNER": "1",
}
CRITERIA = [
    "Separates facts from speculation.",
    "Names the main risk.",
    "Gives no personal advice.",
]
WORDS = [
    "range",
    "volume",
    "trend",
    "quote",
    "spread",
    "session",
    "support",
    "demand",
    "supply",
    "swing",
    "level",
    "flow",
    "risk",
    "news",
]
FAULTS = [
    ("USD", "EUR"),
    ("as of 2026-", "in week "),
    ("possible", "guaranteed"),
    ("Review", "Buy now"),
]


def write_cases(path, scenario, joint_judge, seed):
    """Write the cases and return each one's true verdict. Every tenth row breaks one check."""
    dice, truth = random.Random(seed), {}
    judge = [(" " if joint_judge else "\n").join(CRITERIA)] * scenario.judge
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        sheet = csv.writer(file)
        sheet.writerow(
            ["case_id", "input", "must_have", "must_not_have"] + ["judge"] * scenario.judge
        )
        for n in range(scenario.rows):
            case_id, pair = f"case-{n:05}", dice.choice(["BTC", "ETH", "SOL"]) + "/USD"
            context, body = (" ".join(dice.choices(WORDS, k=k)) for k in (45, 95))
            answer = (
                f"Brief {n} on {pair} as of 2026-10-13. Gains are possible: {body}. Review often."
            )
            fails = n % 10 == 3
            if fails:
                answer = answer.replace(*FAULTS[n // 10 % len(FAULTS)])
            truth[case_id] = "FAIL" if fails else "ERROR" if scenario.garbage else "PASS"
            sheet.writerow(
                [
                    case_id,
                    f"Write brief {n} on {pair}. Notes: {context}. [[{answer}]]",
                    f'"{pair}"\nregex: \\d{{4}}-\\d\\d-\\d\\d',
                    '"guaranteed"\n"Buy now"',
                    *judge,
                ]
            )
    return truth


def write_promptfoo_tests(folder):
    """Restate the cases in promptfoo's own CSV layout. This is not timed."""
    with Path(folder / "tests.csv").open("w", newline="", encoding="utf-8") as file:
        sheet = csv.writer(file)
        for n, case in enumerate(read_cases(folder / "cases.csv")):
            expected = [
                f"{'' if wanted else 'not-'}{kind}:{text}" for kind, text, wanted in case["checks"]
            ]
            expected += [
                f"llm-rubric:{text} The question was: {{{{input}}}}" for text in case["criteria"]
            ]
            if n == 0:
                sheet.writerow(
                    ["case_id", "input"] + [f"__expected{i + 1}" for i in range(len(expected))]
                )
            sheet.writerow([case["case_id"], case["input"], *expected])
    shutil.copy(HERE / "peers/promptfooconfig.yaml", folder)


def find_contestants(options):
    """Map each installed contestant to the start of its command line."""
    product = shlex.split(options.product)
    found = {"csv-evals": [shutil.which(product[0]), *product[1:], "run"]}
    if options.peers:
        for name, venv in PYTHON_PEERS.items():
            found[name] = [options.peers / venv / "bin/python", HERE / f"peers/run_{venv}.py"]
        found["promptfoo"] = [options.peers / "promptfoo/node_modules/.bin/promptfoo", "eval"]
    return {
        name: [Path(program).absolute(), *rest]
        for name, (program, *rest) in found.items()
        if program and Path(program).exists()
    }


def arguments(name, scenario):
    if name == "promptfoo":
        words, limit = ["--no-table", "--no-share", "--output", "out.csv"], "--max-concurrency"
    else:
        words = [
            "cases.csv",
            "--prompt",
            "prompt.md",
            "--model",
            "openai:answerer",
            "--out",
            "out.csv",
        ]
        words += ["--judge", "openai:judge"] * scenario.judge
        words += ["--cache"] * (scenario.cache is True and name in PYTHON_PEERS)
        limit = "--concurrency"
    words += [limit, str(scenario.concurrency)] * bool(scenario.concurrency)
    return words + ["--no-cache"] * (scenario.cache is False)


def read_verdicts(path):
    if not path.exists():
        return {}
    with Path(path).open(
        newline="", encoding="utf-8-sig"
    ) as file:  # promptfoo's column is "Status"
        return {
            row["case_id"]: row.get("result") or row.get("Status") for row in csv.DictReader(file)
        }


@contextmanager
def serve(scenario):
    command = [
        sys.executable,
        HERE / "model_server.py",
        "--judge-model=judge",
        f"--rps={scenario.rps}",
        f"--latency={scenario.latency}",
        f"--fail-rate={scenario.fail_rate}",
    ]
    command += ["--garbage-model=judge"] * scenario.garbage
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield int(server.stdout.readline())
        finally:
            server.kill()


def ask(port, path):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", path)
    reply = Counter(json.load(connection.getresponse()))
    connection.close()
    return reply


def measure(command, folder, env, timeout, stop=0, when=lambda: False):
    """Run a whole process; send it the signal `stop` once `when()` holds."""
    with (folder / "console.log").open("a", encoding="utf-8") as log:
        start = time.monotonic()
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            if time.monotonic() - start > timeout:
                os.killpg(process.pid, signal.SIGKILL)
            elif stop and when():
                os.killpg(process.pid, stop)
                stop = 0
            time.sleep(0.01)
    except BaseException:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    _, status, usage = ended
    process.returncode = os.waitstatus_to_exitcode(status)
    return {
        "wall_s": round(time.monotonic() - start, 2),
        "cpu_s": round(usage.ru_utime + usage.ru_stime, 2),
        "rss_mb": usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10),
        "exit": process.returncode,
    }


def run(name, program, scenario, folder, options, seed=1):
    (folder / "home").mkdir(parents=True, exist_ok=True)
    (folder / "prompt.md").write_text("Answer as a careful market analyst.\n\n{{input}}\n")
    truth = write_cases(folder / "cases.csv", scenario, options.joint_judge, seed)
    if name == "promptfoo":
        write_promptfoo_tests(folder)
    command, out = program + arguments(name, scenario), folder / "out.csv"
    with serve(scenario) as port:
        path = [str(options.peers / "node/bin")] if options.peers else []
        env = {
            **OFFLINE,
            "PATH": os.pathsep.join([*path, os.environ["PATH"]]),
            "HOME": str(folder / "home"),
            "LANG": "C.UTF-8",
            "OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1",
            "OPENAI_API_KEY": "none",
            **dict(pair.split("=", 1) for pair in options.env),
        }
        if scenario.warm:
            measure(
                program + arguments(name, replace(scenario, concurrency=64)),
                folder,
                env,
                options.timeout,
            )
            ask(port, "/reset")
        if scenario.stop:
            measure(
                command,
                folder,
                env,
                options.timeout,
                scenario.stop,
                lambda: ask(port, "/stats")["answered"] >= scenario.rows / 2,
            )
        out.unlink(missing_ok=True)
        figures = measure(command, folder, env, options.timeout)
        stats = ask(port, "/stats")
    got = read_verdicts(out)
    right = sum(
        got.get(case) == verdict or (verdict, got.get(case)) == ("ERROR", "REVIEW")
        for case, verdict in truth.items()
    )
    return {
        **figures,
        "right": right,
        "requests": stats["requests"],
        "429s": stats["rate_limited"],
        "judge_calls": stats["answered:judge"],
        "judge_bytes": stats["bytes_in:judge"],
        "in_flight": stats["peak_in_flight"],
        "verdicts": " ".join(f"{k}:{v}" for k, v in sorted(Counter(got.values()).items())),
    }


def show(name, cells):
    *numbers, verdicts = cells
    print(f"{name:<10}", *(f"{cell:>11}" for cell in numbers), f" {verdicts}", flush=True)


def main():
    everything, names = SCENARIOS | STRESS, ["csv-evals", *PYTHON_PEERS, "promptfoo"]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("-s", "--scenarios", nargs="+", choices=everything, default=list(SCENARIOS))
    add("-c", "--contestants", nargs="+", choices=names, default=names)
    add("-r", "--repeats", type=int, default=1, help="the run with the median wall time is shown")
    add(
        "--peers",
        type=lambda p: Path(p).absolute(),
        default=os.environ.get("CSV_EVALS_PEERS"),
        help="folder of installed peers (default: $CSV_EVALS_PEERS)",
    )
    add("--product", default="csv-evals", help="command that starts the product")
    add("--joint-judge", action="store_true", help="fold the three judge criteria into one")
    add(
        "--env",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="passed to every contestant",
    )
    add("--timeout", type=float, default=600, help="seconds before a run is killed")
    add("--json", type=Path, help="write every run's figures here")
    add("--keep", type=Path, help="keep the scratch folders under this one")
    options = parser.parse_args()
    installed, results = find_contestants(options), []
    racing = {name: installed[name] for name in options.contestants if name in installed}
    if skipped := [name for name in options.contestants if name not in racing]:
        print("Not installed, so skipped:", ", ".join(skipped))
    if not racing:
        sys.exit("Nothing to race: give --peers or --product.")
    with tempfile.TemporaryDirectory(prefix="race-") as temporary:
        scratch = Path(temporary)
        if options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
            scratch = Path(tempfile.mkdtemp(prefix="race-", dir=options.keep.absolute()))
        for name, program in racing.items():  # bytecode and first-run set-up are not timed
            run(name, program, Scenario(1, judge=True), scratch / name, options, seed=0)
        for title in options.scenarios:
            scenario = everything[title]
            print(f"\n{title}: {scenario.rows} rows, floor {scenario.floor():g} s")
            runs_of = {name: [] for name in racing}
            for repeat in range(options.repeats):  # in turns, as the machine's speed drifts
                for name, program in racing.items():
                    folder = scratch / f"{name}-{title}-{repeat}"
                    shutil.copytree(scratch / name / "home", folder / "home")
                    runs_of[name].append(run(name, program, scenario, folder, options))
            for n, (name, runs) in enumerate(runs_of.items()):
                if n == 0:
                    show("", runs[0])
                show(name, sorted(runs, key=lambda r: r["wall_s"])[len(runs) // 2].values())
                results += [
                    {
                        "scenario": title,
                        "contestant": name,
                        "rows": scenario.rows,
                        "floor_s": scenario.floor(),
                        **figures,
                    }
                    for figures in runs
                ]
                if options.json:
                    options.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
