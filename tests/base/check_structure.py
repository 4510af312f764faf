"""Checks the shape of src/: check_structure.py SOURCE_DIR BUILD_DIR [PREFIX...]

A file and its header count as one module. Modules depend on each other by include, and by call as the object files
show it. With prefixes, only the faults that name one of them are reported."""
import collections
import pathlib
import re
import subprocess
import sys

MAX_FILES_A_FOLDER = 24

# What each top folder may use beside itself and the public headers. "Vulkan" stands for Vulkan's own headers and the
# public ones that bring them in.
LIBRARY = "base os model cpu memory monitor stats pacing capture formats sinks"
MAY_USE = {
    "base": "",
    "os": "base",
    "model": "os base",
    "vulkan": "os base Vulkan",
    "core": "vulkan model os base Vulkan",
    "cpu": "model os base",
    "monitor": "os base",
    "memory": "monitor vulkan model os base Vulkan",
    "stats": "model os base",
    "pacing": "stats model os base",
    "capture": "model os base",
    "formats": "capture stats model os base",
    "sinks": "formats capture model os base",
    "analysis": "pacing stats model os base",
    "cli": "analysis " + LIBRARY,
    "track": "core vulkan cpu memory model os base Vulkan",
    "auto": "track core vulkan model os base Vulkan",
    "exports": "track auto Vulkan",
    "layer": "track sinks model os base Vulkan",
    "overlay": "Vulkan",
    "tracy": "",
}


def module_of(path):
    return str(path.with_suffix(""))


def folder_of(module):
    return module.rpartition("/")[0]


def read_includes(source_dir, files, uses):
    for path in files:
        for own, system in re.findall(r'^ *# *include (?:"(.+?)"|<(.+?)>)', (source_dir / path).read_text(), re.M):
            if re.match(r"vulkan/|gpulap/(gpulap|commands|auto)\.h", system):
                uses[module_of(path)].setdefault("Vulkan/", system)
            for header in (path.parent / own, pathlib.Path(own)) if own else ():
                if header in files:
                    uses[module_of(path)].setdefault(module_of(header), header.name)


def read_calls(build_dir, files, uses):
    """Returns the sources that have an object file."""
    defined, wanted, built = {}, [], set()
    for obj in sorted((build_dir / "src").rglob("*.c.o")):
        target_dir, _, inner = re.split(r"CMakeFiles/([^/]+)/", str(obj.relative_to(build_dir / "src")))
        path = pathlib.Path(target_dir + inner[:-2])
        if path not in files:
            continue
        built.add(path)
        for line in subprocess.run(["nm", "-gP", obj], check=True, capture_output=True, text=True).stdout.splitlines():
            symbol, kind = line.split()[:2]
            if kind == "U":
                wanted.append((module_of(path), symbol))
            else:
                defined.setdefault(symbol, []).append(module_of(path))
    for module, symbol in wanted:
        owners = defined.get(symbol, [])  # two programs may each have a function of one name
        for owner in [o for o in owners if o.split("/")[0] == module.split("/")[0]] or owners:
            uses[module].setdefault(owner, symbol)
    return built


def find_circles(uses):
    """Yields the shortest circle through each node that is on one, and on none that was yielded before."""
    reported = set()
    for start in sorted(uses):
        paths, seen = collections.deque([[start]]), set()
        while paths and start not in reported:
            path = paths.popleft()
            for used in sorted(set(uses.get(path[-1], ())) - seen - {path[-1]}):
                if used == start:
                    reported.update(path)
                    yield " ".join(f"{a} -({uses[a][b]})->" for a, b in zip(path, path[1:] + [start])) + " " + start
                    break
                seen.add(used)
                paths.append(path + [used])


def find_faults(source_dir, build_dir):
    files = {p.relative_to(source_dir) for p in source_dir.rglob("*") if p.suffix in (".c", ".h", ".cpp")}
    uses = collections.defaultdict(dict)
    read_includes(source_dir, files, uses)
    if not read_calls(build_dir, files, uses):
        yield f"{build_dir} has no object files"

    folder_uses = collections.defaultdict(dict)
    for module, used_modules in sorted(uses.items()):
        top = module.split("/")[0]
        for used, how in used_modules.items():
            folder_uses[folder_of(module)].setdefault(folder_of(used), f"{module}: {how}")
            if used.split("/")[0] not in [top] + MAY_USE.get(top, "").split():
                yield f"{module} may not use {used} ({how})"
    for circle in [*find_circles(folder_uses), *find_circles(uses)]:
        yield "a circle: " + circle

    for folder, count in collections.Counter(path.parent for path in files).items():
        if count > MAX_FILES_A_FOLDER:
            yield f"{folder}/ has {count} files"

    tags = collections.defaultdict(list)
    for path in sorted(files):
        for tag in re.findall(r"\b(?:struct|union|enum) (\w+) \{", (source_dir / path).read_text()):
            tags[tag].append(str(path))
    for tag, paths in tags.items():
        if len(paths) > 1:
            yield f"the tag {tag} is defined in {' and '.join(paths)}"


def main():
    faults = find_faults(pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2]))
    faults = [fault for fault in faults if any(prefix in fault for prefix in sys.argv[3:] or [""])]
    print("\n".join(faults))
    return 1 if faults else 0


sys.exit(main())
