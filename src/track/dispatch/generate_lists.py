#!/usr/bin/env python3
"""Prints lists.h from the Vulkan registry: generate_lists.py VK_XML > lists.h. Run it after adding a hook."""
import pathlib
import re
import string
import sys
from typing import Callable, Iterator
from xml.etree.ElementTree import Element, parse

# gpulap edits the pNext chains of these structs.
EDITED = {"VkDeviceCreateInfo", "VkSubmitInfo", "VkSubmitInfo2", "VkBindSparseInfo", "VkPresentInfoKHR",
          "VkGraphicsPipelineCreateInfo", "VkComputePipelineCreateInfo", "VkRayTracingPipelineCreateInfoKHR"}
# These commands have hooks of their own, in record/passes.c.
PASS_COMMANDS = r"vkCmd((Begin|End)(Render|DebugUtilsLabel)|NextSubpass|ExecuteCommands)"
STATE_PREFIXES = ("vkCmdBind", "vkCmdSet", "vkCmdPush")

PLAIN_TYPES = {"int32_t": "int32_t", "uint32_t": "uint32_t", "uint64_t": "uint64_t", "float": "float",
               "size_t": "size_t", "GgpFrameToken": "uint64_t", "VkCommandBuffer": "VkCommandBuffer",
               "VkDevice": "VkDevice", "VkQueue": "VkQueue"}
POINTER = "const void *"

registry = parse(sys.argv[1]).getroot()


def in_vulkan(path: str, parent: Element = registry) -> list[Element]:
    """The registry describes Vulkan SC and disabled extensions too."""
    return [e for e in parent.findall(path) if "vulkan" in e.get("api", e.get("supported", "vulkan")).split(",")]


def name_of(element: Element) -> str:
    return element.get("name") or element.findtext("name") or element.findtext("proto/name") or ""


requirements = [(owner, e) for owner in in_vulkan("feature") + in_vulkan("*/extension")
                for group in in_vulkan("require", owner) for e in group]
required = {name_of(e) for _, e in requirements}
types = {name_of(e): e for e in in_vulkan("types/type")}
commands = {name_of(e): e for e in in_vulkan("commands/command")}


def plain_type(name: str) -> str:
    """A type that is passed and laid out as this one is, and needs no new header. A struct keeps its name."""
    if name in PLAIN_TYPES:
        return PLAIN_TYPES[name]
    found = types[name]
    if "alias" in found.attrib:
        return plain_type(found.attrib["alias"])
    category = found.attrib["category"]
    if category == "enum":
        return "uint32_t" if registry.find(f"enums[@name='{name}'][@bitwidth='64']") is None else "uint64_t"
    if category == "handle":
        return POINTER if found.findtext("type") == "VK_DEFINE_HANDLE" else "uint64_t"
    if category == "funcpointer":
        return POINTER
    return name if category == "struct" else plain_type(found.findtext("type", ""))


def declared_type(declaration: Element) -> str:
    if re.search(r"[\[:]", declaration.findall("name")[0].tail or ""):
        raise NotImplementedError(f"{name_of(declaration)} is an array or a bit field")
    kind = declaration.findall("type")[0]
    return POINTER if "*" in (kind.tail or "") else plain_type(kind.text or "")


def layout(name: str, pointer_bytes: int, widest_alignment: int) -> tuple[int, int]:
    """The size and the alignment of a plain type."""
    if name in (POINTER, "size_t"):
        return pointer_bytes, pointer_bytes
    if name in PLAIN_TYPES:
        return (8, widest_alignment) if name == "uint64_t" else (4, 4)
    size, alignment = 0, 1
    for member in in_vulkan("member", types[name]):
        array = re.fullmatch(r"\[(\d+)\]", member.findall("name")[0].tail or "")
        kind = plain_type(member.findtext("type", "")) if array else declared_type(member)
        member_size, member_alignment = layout(kind, pointer_bytes, widest_alignment)
        size += -size % member_alignment + member_size * (int(array[1]) if array else 1)
        alignment = max(alignment, member_alignment)
    return size + -size % alignment, alignment


def structure_type(name: str) -> int:
    for owner, enum in [(registry, e) for e in registry.findall("enums/enum")] + requirements:
        if enum.get("name") == name and "offset" in enum.attrib:
            extension = int(enum.get("extnumber") or owner.attrib["number"])
            return 1_000_000_000 + 1000 * (extension - 1) + int(enum.attrib["offset"])
        if enum.get("name") == name and "value" in enum.attrib:
            return int(enum.attrib["value"])
    raise KeyError(name)


def chained_structs() -> Iterator[str]:
    for name, struct in sorted(types.items()):
        if name in required and EDITED & set(struct.get("structextends", "").split(",")):
            number = structure_type(struct.findall("member")[0].attrib["values"])
            sizes = [str(layout(name, *abi)[0]) for abi in [(8, 8), (4, 8), (4, 4)]]
            yield f"X({name}, {number}, {', '.join(sizes)})"


def definition(name: str) -> Element:
    return commands[commands[name].get("alias", name)]


def is_work(name: str) -> bool:
    acts = definition(name).get("tasks", "state") != "state" and definition(name).findtext("proto/type") == "void"
    return acts and not re.match(PASS_COMMANDS, name)


def signature(name: str, first: str, type_of: Callable[[Element], str]) -> str:
    """The name, the parameters and the arguments."""
    parameters = dict(zip([first, *string.ascii_lowercase], map(type_of, in_vulkan("param", definition(name)))))
    declarations = ", ".join(f"{type_name} {letter}".replace("* ", "*") for letter, type_name in parameters.items())
    return f"{name.removeprefix('vk')}, ({declarations}), ({', '.join(parameters)})"


def work_command(name: str) -> str:
    kind = "DRAW" if "CmdDraw" in name else "DISPATCH" if re.match("vkCmd(Dispatch|TraceRays)", name) else "WORK"
    return f"{kind}({signature(name, 'commands', declared_type)})"


def required_by(owners: str) -> set[str]:
    return {name_of(e) for owner, e in requirements if re.search(owners, name_of(owner))}


def is_device_function(name: str) -> bool:
    return name in commands and definition(name).findtext("param/type") in ("VkDevice", "VkQueue", "VkCommandBuffer")


def hooked_functions() -> list[str]:
    """The device functions that the tracker's sources list, their aliases, and the commands that act."""
    sources = "".join(path.read_text() for path in pathlib.Path(__file__).resolve().parents[1].rglob("*.c"))
    listed = {"vk" + name for name in re.findall(r'(?:GPULAP_HOOK\(|\{"vk)(\w+)', sources)} & commands.keys()
    definitions = {definition(name) for name in listed}
    return sorted(name for name in required if is_device_function(name) and name != "vkGetDeviceProcAddr" and
                  (definition(name) in definitions or name.startswith("vkCmd") and is_work(name)))


def exact_type(declaration: Element) -> str:
    kind = declaration.findall("type")[0]
    return f"{declaration.text or ''}{kind.text}{' *' * (kind.tail or '').count('*')}"


def hooked_function(name: str, type_of: Callable[[Element], str]) -> str:
    return f"X({definition(name).findtext('proto/type')}, {signature(name, 'handle', type_of)})"


def core_device_functions() -> Iterator[str]:
    """Those of Vulkan 1.3, which the oldest supported headers declare."""
    for name in sorted(required_by("VERSION_1_[0-3]$")):
        if is_device_function(name) and not is_work(name):
            yield f"X({name.removeprefix('vk')})"


def print_list(comment: str, macro: str, entries: list[str]) -> None:
    print(f"\n/* {comment} */\n#define {macro}", *entries, sep=" \\\n    ")


def main() -> None:
    names = sorted(name for name in required if name.startswith("vkCmd") and not re.match(PASS_COMMANDS, name))
    state = [name for name in names if not is_work(name) and not name.startswith(STATE_PREFIXES)]
    version = f"{in_vulkan('feature')[-1].get('number')}.{list(types['VK_HEADER_VERSION'].itertext())[-1].strip()}"
    print(f"/* Commands and structs of Vulkan {version}, in terms that older headers have. By generate_lists.py. */")
    print("/* clang-format off */\n#ifndef GPULAP_TRACK_LISTS_H\n#define GPULAP_TRACK_LISTS_H")
    print_list("Commands that act or synchronise: name, parameters, arguments.",
               "GPULAP_WORK_COMMANDS(DRAW, DISPATCH, WORK)", [work_command(name) for name in names if is_work(name)])
    print_list("Any other command whose name begins with one of these only sets state.",
               "GPULAP_STATE_PREFIXES", [f'"{prefix}",' for prefix in [*STATE_PREFIXES, *state]])
    print_list("The other device functions of Vulkan 1.3.", "GPULAP_CORE_FUNCTIONS(X)", list(core_device_functions()))
    exported = required_by("VERSION_1_[0-3]$|^VK_KHR_swapchain$")
    print_list("The device functions that have a hook and that the loader exports: result, name, parameters, arguments.",
               "GPULAP_HOOKED_EXPORTS(X)", [hooked_function(n, exact_type) for n in hooked_functions() if n in exported])
    print_list("Those that it does not export.", "GPULAP_HOOKED_EXTENSIONS(X)",
               [hooked_function(name, declared_type) for name in hooked_functions() if name not in exported])
    print_list("Name, sType, and size with 64-bit pointers, with 32-bit ones, and if uint64_t also aligns to 4.",
               "GPULAP_CHAINED_STRUCTS(X)", list(chained_structs()))
    print("\n#endif")


main()
