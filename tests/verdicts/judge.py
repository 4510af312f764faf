"""Runs the staged programs, and holds what `gpulap report` says of each against what is true of it.

usage: judge.py GPULAP PROGRAMS [PART OF A NAME]. PROGRAMS is verdicts-on-mock or verdicts-on-driver.
The captures are left in the current folder."""
import json
import subprocess
import sys

LEAST_RIGHT_SHARE = 0.95
FRAMES_IN_FLIGHT = 3  # a thread waits for slow work on the GPU up to this many frames later
FILLING_FRAMES = 4  # until the swapchain is full, frames are as uneven as the report says

gpulap, *programs = sys.argv[1:]
is_exact = programs[0].endswith("mock")  # a real machine has hitches of its own, and a GPU's speed varies


def report(name, *options):
    return json.loads(subprocess.check_output([gpulap, "report", "--json", *options, f"{name}.gpulap"]))


def count_right_frames(truth):
    """Those that are right, and those that are judged: frame 1 has no time, and a staged hitch is judged by its cause."""
    menu_end = truth["menu_frames"]
    stretches = [(2, menu_end, truth["menu_bound"])] if menu_end else []
    edges = [max(menu_end, 1), *truth["hitch_frames"], menu_end + truth["game_frames"] + 1]
    stretches += [(before + 1, after - 1, truth["bound"]) for before, after in zip(edges, edges[1:])]
    right = sum(report(truth["name"], "--frames", f"{first}-{last}")["bound_frames"][bound]
                for first, last, bound in stretches)
    return right, sum(last - first + 1 for first, last, _ in stretches)


def judge_hitches(truth, hitches):
    faults = []
    for frame in truth["hitch_frames"]:
        near = [hitch for hitch in hitches if frame <= hitch["frame"] <= frame + FRAMES_IN_FLIGHT]
        for kind, name in truth["causes"]:
            leading = [cause for hitch in near for cause in hitch["causes"][:len(truth["causes"])]]
            if not any(cause["kind"] == kind and cause["name"].endswith(name) and cause["frame"] == frame
                       for cause in leading):
                faults.append(f"frame {frame} lacks the {kind} '{name}': {[hitch['cause'] for hitch in near]}")
    for hitch in hitches:
        if sum(cause["excess_ns"] for cause in hitch["causes"]) != hitch["duration_ns"] - hitch["usual_ns"]:
            faults.append(f"the causes of frame {hitch['frame']} do not add up")
        is_staged = any(0 <= hitch["frame"] - frame <= FRAMES_IN_FLIGHT for frame in truth["hitch_frames"])
        if is_exact and not is_staged and not truth["misses_refreshes"] and hitch["frame"] > FILLING_FRAMES:
            faults.append(f"frame {hitch['frame']} is no hitch: {hitch['cause']}")
    return faults


def judge_gap(expected, gaps):
    """It is the longest of the first queue."""
    longest = gaps[0] if gaps else {}
    # A driver whose submits block, as lavapipe's do behind a semaphore, moves part of a wait for the display to the CPU.
    tolerance = 0.05 if is_exact else 0.6 if expected["cause"] == "display" else 0.35
    is_right = (longest.get("cause") == expected["cause"] and
                (not expected["semaphore"] or longest["semaphore"] == expected["semaphore"]) and
                abs(longest["per_frame_ns"] / 1e6 / expected["ms"] - 1) <= tolerance)
    return [] if is_right else [f"the longest gap is not {expected}: {longest}"]


def judge(truth):
    whole = report(truth["name"])
    right, judged = count_right_frames(truth)
    faults = [] if right >= LEAST_RIGHT_SHARE * judged else [f"too few frames are right: {whole['bound_frames']}"]
    if whole["bound"] != truth["bound"]:
        faults.append(f"the run's bound is {whole['bound']}")
    faults += judge_hitches(truth, whole["hitches"])
    if "gap" in truth:
        faults += judge_gap(truth["gap"], whole["gaps"])
    print(f"{truth['name']:32}{truth['bound']:8}{right:4} of {judged} frames, {len(truth['hitch_frames'])} hitches:",
          "WRONG" if faults else "right")
    for fault in faults:
        print("   ", fault)
    return not faults


def main():
    # No report runs beside the programs, whose times it would disturb.
    truths = [json.loads(line) for line in subprocess.check_output(programs).splitlines()]
    for truth in truths:
        if "skipped" in truth:
            print(f"{truth['name']:32}skipped: {truth['skipped']}")
    verdicts = [judge(truth) for truth in truths if "skipped" not in truth]
    print(f"{sum(verdicts)} of {len(verdicts)} programs are right")
    return not (verdicts and all(verdicts))


sys.exit(main())
