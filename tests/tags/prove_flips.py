#!/usr/bin/env python3
"""Tries `gpulap diff --old --new` on real runs of the renderer: prove_flips.py BIN OUT [FRAMES [PERCENT [ROUNDS]]]

A round is two new runs that flip a tag every 8 frames. In one, a pass does PERCENT more work while the tag is on, a
different pass each round; in the other nothing changes. OUT gets the captures.
Exits with 1 if the change is missed, or a run without one shows any, in more than 1 round of 20.
"""
import json
import subprocess
import sys
from pathlib import Path

PASSES = ["lighting", "geometry", "shadow", "post"]
MOVED = ("slower", "faster")


def run(programs: Path, capture: Path, frames: int, *options: str) -> dict:
    subprocess.run([programs / "gpulap-renderer", "--frames", str(frames), "--flip", "8", "--trace", capture, *options],
                   check=True, stdout=subprocess.DEVNULL)
    command = [programs / "gpulap", "diff", capture, "--old", "extra=off", "--new", "extra=on", "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def describe(row: dict) -> str:
    return f"{row['name']} {row['change']:+.2%} ({row['change_low']:+.2%} to {row['change_high']:+.2%})"


def main(programs: Path, out: Path, frames: int = 400, percent: int = 1, rounds: int = 20) -> int:
    out.mkdir(parents=True, exist_ok=True)
    found = false_alarms = 0
    for done in range(rounds):
        slowed = PASSES[done % len(PASSES)]
        same = run(programs, out / f"{done + 1:02}-same.gpulap", frames)
        slower = run(programs, out / f"{done + 1:02}-{slowed}.gpulap", frames, "--extra-work", f"{slowed}={percent}")
        row = next(row for row in slower["scopes"] if row["name"] == slowed)
        alarms = [row for row in [*same["scopes"], {**same["frame"], "name": "frame"}] if row["verdict"] in MOVED]
        found += row["verdict"] == "slower"
        false_alarms += bool(alarms)
        print(f"{done + 1:2} {'found' if row['verdict'] == 'slower' else 'MISSED'} {describe(row)}; without: "
              f"{'ALARM ' + describe(alarms[0]) if alarms else 'quiet'}", flush=True)
    print(f"{rounds} rounds of {frames} frames: {percent}% more work found in {found}, {false_alarms} false alarms")
    return 0 if 20 * max(rounds - found, false_alarms) <= rounds else 1


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:6])))
