#!/usr/bin/env python3
"""Checks that the layer's pass times are within 5% of the renderer's own: prove_times.py BUILD_FOLDER [FRAMES]

The renderer runs in turns with its own profiler, and without it under the layer. Each figure is the median, over the
rounds, of a run's median. It needs a GPU that nothing else is using. Exits with 1 if a pass is further off.
"""
import statistics
import sys
import tempfile

from programs import BUILD, report, run

PASSES = ["shadow", "geometry", "lighting", "lighting/sun", "lighting/lamps", "post", "post/bloom"]
ROUNDS = 3
TOLERANCE = 0.05


def medians(capture):
    return {scope["path"].removeprefix("submit/"): scope["p50_ns"] for scope in report(capture)["scopes"]}


def main(frames="300"):
    renderer = [BUILD / "bin/gpulap-renderer", "--frames", frames]
    own, layered = [], []
    with tempfile.TemporaryDirectory() as folder:
        capture = f"{folder}/out.gpulap"
        for _ in range(ROUNDS):
            printed = run([*renderer, "--trace", capture], [])
            own.append(medians(capture))
            print("own:  ", printed.splitlines()[-1])
            printed = run([*renderer, "--no-profiler"], ["VK_LAYER_GPULAP_profiler"], GPULAP_OUTPUT=capture)
            layered.append(medians(capture))
            print("layer:", printed.splitlines()[-1])
    print(printed.splitlines()[0])
    print(f"{'pass':16}{'own, ms':>10}{'layer, ms':>11}")
    worst = 0
    for path in PASSES:
        own_ns, layer_ns = (statistics.median(times[path] for times in runs) for runs in (own, layered))
        worst = max(worst, abs(layer_ns / own_ns - 1))
        print(f"{path:16}{own_ns / 1e6:10.4f}{layer_ns / 1e6:11.4f}{layer_ns / own_ns - 1:+8.1%}")
    print(f"worst {worst:.1%}, at most {TOLERANCE:.0%}:", "met" if worst <= TOLERANCE else "MISSED")
    return worst > TOLERANCE


if __name__ == "__main__":
    sys.exit(main(*sys.argv[2:]))
