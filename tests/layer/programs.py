#!/usr/bin/env python3
"""Runs real programs under the layer, with the validation layer below it: programs.py BUILD_FOLDER"""
import ctypes
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
LAYER = "VK_LAYER_GPULAP_profiler"
VALIDATION = "VK_LAYER_KHRONOS_validation"
ZINK = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"}


def run(command, layers, **variables):
    """Returns all that the program printed."""
    folders = "VK_LAYER_PATH" if "VK_LAYER_PATH" in os.environ else "VK_ADD_LAYER_PATH"
    variables[folders] = ":".join(filter(None, [str(BUILD / "share/vulkan/explicit_layer.d"), os.getenv(folders)]))
    environment = {**os.environ, **variables, "VK_INSTANCE_LAYERS": ":".join(layers)}
    result = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result.returncode == 0, result.stdout
    return result.stdout


def report(capture):
    return json.loads(subprocess.check_output([BUILD / "bin/gpulap", "report", capture, "--json"]))


def message_ids(output):
    return Counter(re.findall(r"Validation [\w ]+: \[ (\S+) \]", output))


class Screen:
    """A window without a background. What other windows have drawn over it stays when they close."""

    SIZE = 500

    def __init__(self):
        self.x11 = ctypes.CDLL("libX11.so.6")
        self.x11.XOpenDisplay.restype = ctypes.c_void_p
        self.x11.XGetImage.restype = ctypes.POINTER(ctypes.c_void_p * 3)  # its third word points to the pixels
        self.display = ctypes.c_void_p(self.x11.XOpenDisplay(None))
        self.root = ctypes.c_ulong(self.x11.XDefaultRootWindow(self.display))
        nothing = ctypes.c_ulong(0)
        shape = (0, 0, self.SIZE, self.SIZE, 0, 0, 0)
        window = self.x11.XCreateWindow(self.display, self.root, *shape, None, nothing, None)
        self.x11.XMapWindow(self.display, ctypes.c_ulong(window))
        self.x11.XSync(self.display, False)

    def digest(self):
        all_planes, z_pixmap = ctypes.c_ulong(-1), 2
        image = self.x11.XGetImage(self.display, self.root, 0, 0, self.SIZE, self.SIZE, all_planes, z_pixmap)
        return hashlib.sha256(ctypes.string_at(image.contents[2], 4 * self.SIZE * self.SIZE)).hexdigest()


class Programs(unittest.TestCase):
    def profile(self, command, **variables):
        """Returns what it printed alone and under the layer, and the layer's frame count and scopes by path."""
        variables["VK_LAYER_ENABLES"] = "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"
        with tempfile.TemporaryDirectory() as folder:
            capture = f"{folder}/out.gpulap"
            alone = run(command, [VALIDATION], **variables)
            layered = run(command, [LAYER, VALIDATION], GPULAP_OUTPUT=capture, **variables)
            found = report(capture)
        self.assertLessEqual(message_ids(layered), message_ids(alone))
        self.assertNotIn("gpulap: ", layered)
        self.assertFalse(found["capture"]["cut_short"])
        return alone, layered, found["frames"]["count"], {scope["path"]: scope for scope in found["scopes"]}

    def test_vkcube_has_a_frame_and_a_pass_for_each_present(self):
        _, _, frames, scopes = self.profile(["vkcube", "--c", "30"])
        self.assertEqual(frames, 30)
        path = "submit/render pass 1 500x500 BGRA8+D16"
        self.assertEqual(list(scopes), ["submit", path])
        self.assertEqual(scopes[path]["samples"], 30)
        self.assertEqual(scopes[path]["calls_per_frame"], 1)

    def test_vkcube_shows_the_same_image(self):
        screen = Screen()

        def last_image(frames, layers, **variables):
            """The most common of several runs: a busy X server drops the last requests of a client that has left."""
            digests = Counter()
            while max(digests.values(), default=0) < 3 + sum(digests.values()) // 3:
                self.assertLess(sum(digests.values()), 30)
                run(["vkcube", "--c", str(frames)], layers, **variables)
                digests[screen.digest()] += 1
            return digests.most_common(1)[0][0]

        alone = last_image(10, [])
        self.assertNotEqual(last_image(11, []), alone)
        with tempfile.TemporaryDirectory() as folder:
            capture = f"{folder}/out.gpulap"
            self.assertEqual(last_image(10, [LAYER], GPULAP_OUTPUT=capture, GPULAP_DRAWS="1"), alone)
            self.assertEqual(report(capture)["frames"]["count"], 10)

    def test_glmark2_through_zink_renders_the_same(self):
        scenes = ["-b", "build", "-b", "texture", "-b", "desktop:effect=blur:windows=4"]
        alone, layered, frames, scopes = self.profile(["glmark2", "--validate", *scenes], **ZINK)
        self.assertIn("zink", layered)
        self.assertEqual(re.findall("Validation: .*", layered), re.findall("Validation: .*", alone))
        self.assertIn("Validation: Success", layered)
        self.assertGreater(frames, 0)
        passes = [scope for scope in scopes.values() if scope["category"] == "pass"]
        self.assertGreater(len(passes), 0)
        for scope in passes:
            self.assertEqual(scope["samples"], round(scope["calls_per_frame"] * frames))

    def test_the_renderer_gives_its_labels_and_the_same_image(self):
        renderer = [BUILD / "bin/gpulap-renderer", "--no-profiler", "--checksum", "--frames", "8", "--size", "64x36"]
        alone, layered, frames, scopes = self.profile(renderer)
        self.assertEqual(re.search("checksum: .*", layered)[0], re.search("checksum: .*", alone)[0])
        self.assertEqual(frames, 8 + 1)  # the checksum is a submit too
        for path in ["shadow/render pass 1 256x256 D16", "geometry/render pass 1 64x36 RGBA8+RGBA8+D16", "lighting/sun",
                     "lighting/lamps", "post/bloom"]:
            self.assertEqual(scopes[f"submit/{path}"]["samples"], 8)
        self.assertEqual(sum(scope["category"] == "pass" for scope in scopes.values()), 2)

    def test_validation_finds_a_programs_mistakes_as_it_does_alone(self):
        alone, layered, _, _ = self.profile([BUILD / "bin/test_layer", "--child", "makes mistakes"])
        self.assertIn("VUID-vkResetFences-pFences-01123", message_ids(alone))
        self.assertEqual(message_ids(layered), message_ids(alone))

    def test_windows(self):
        self.assertNotIn("SKIPPED", run([BUILD / "bin/test_layer", "*window*"], []))


if __name__ == "__main__":
    missing = [name for name in ("xvfb-run", "vkcube", "glmark2") if not shutil.which(name)]
    if missing:
        print("not installed:", *missing)
        sys.exit(1 if os.getenv("CI") == "true" else 77)
    if "--in-xvfb" not in sys.argv:
        server = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1024x768x24"]
        os.execvp("xvfb-run", [*server, sys.executable, "-B", *sys.argv, "--in-xvfb"])
    unittest.main(argv=sys.argv[:1], verbosity=2)
