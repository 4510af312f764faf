#!/usr/bin/env python3
"""Tries `gpulap diff --fail-above 5%` on real runs of the renderer: prove_diff.py BIN OUT [SECONDS [ROUNDS]]

A round is three new runs: a base, the same again, and one with 10% more work in one pass, a different pass each round.
The base is compared with both. Rounds share no run, and no frame is left out. The runs are as long as SECONDS allows.
OUT gets the captures of the first rounds and of each round that went wrong. Exits with 1 if one did.
"""
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PASSES = ["lighting", "geometry", "shadow", "post"]
LEAST_FRAMES, MOST_FRAMES = 60, 2000


def render(programs: Path, capture: Path, frames: int, *options: str) -> float:
    """Returns the seconds that the run took."""
    start = time.monotonic()
    command = [str(programs / "gpulap-renderer"), "--frames", str(frames), "--trace", str(capture), *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - start


def diff(programs: Path, old: Path, new: Path) -> tuple[int, dict]:
    """Returns the exit code, which is 2 with output if the runs could not be judged."""
    command = [str(programs / "gpulap"), "diff", str(old), str(new), "--fail-above", "5%", "--json"]
    result = subprocess.run(command, capture_output=True, text=True)
    if not result.stdout:
        sys.exit(result.stderr)
    return result.returncode, json.loads(result.stdout)


def describe(row: dict) -> str:
    change, low, high = ("?" if row[key] is None else f"{row[key]:+.1%}"
                         for key in ("change", "change_low", "change_high"))
    return f"{row['path']} {change} ({low} to {high})"


def fit_frames(programs: Path, capture: Path, deadline: float, runs: int) -> int:
    render(programs, capture, 1)  # fills the driver's shader cache
    start_up = render(programs, capture, 1)
    per_frame = max(render(programs, capture, 300) - start_up, 0.03) / 300
    frames = ((deadline - time.monotonic()) * 0.85 / runs - start_up) / per_frame
    print(f"start-up {start_up:.2f} s, about {per_frame * 1000:.2f} ms a frame")
    return int(min(max(frames, LEAST_FRAMES), MOST_FRAMES))


def main(programs: Path, out: Path, seconds: float = 90, rounds: int = 20) -> int:
    deadline = time.monotonic() + seconds
    out.mkdir(parents=True, exist_ok=True)
    done = false_alarms = caught = named = 0
    with tempfile.TemporaryDirectory() as folder:
        base, same, slower = (Path(folder, f"{name}.gpulap") for name in ("base", "same", "slower"))
        frames = fit_frames(programs, base, deadline, 3 * rounds)
        while done < rounds and time.monotonic() < deadline:
            slowed = PASSES[done % len(PASSES)]
            render(programs, same, frames)
            render(programs, base, frames)
            render(programs, slower, frames, "--extra-work", f"{slowed}=10")
            quiet_code, quiet = diff(programs, base, same)
            loud_code, loud = diff(programs, base, slower)
            cried_wolf, failed = quiet_code != 0, loud_code == 1
            is_named = failed and slowed in loud["scopes"][0]["path"].split("/")
            done += 1
            false_alarms += cried_wolf
            caught += failed
            named += is_named
            print(f"{done:2} same: {('ok', 'ALARM', 'UNJUDGED')[quiet_code]}, most "
                  f"{describe(max(quiet['scopes'], key=lambda row: abs(row['change'] or 0)))}; "
                  f"{slowed}: {'ok' if is_named else 'MISSED'}, first {describe(loud['scopes'][0])}", flush=True)
            if done <= len(PASSES) or cried_wolf or not is_named:
                for capture in (base, same, slower):
                    shutil.copy(capture, out / f"{done:02}-{slowed}-{capture.name}")
    print(f"{done} of {rounds} rounds of {frames} frames: "
          f"{false_alarms} false alarms or unjudged, {caught} caught, {named} named first")
    return 0 if named == rounds and not false_alarms else 1


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:5])))
