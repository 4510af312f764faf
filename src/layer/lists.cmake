# Writes vulkan_lists.h, with the commands and structs of the Vulkan headers in use, and sets vulkan_include_dir.

set(vulkan_include_dir ${GPULAP_VULKAN_INCLUDE_DIR})
if(TARGET Vulkan::Headers)
    get_target_property(vulkan_include_dir Vulkan::Headers INTERFACE_INCLUDE_DIRECTORIES)
    string(REGEX REPLACE "^\\$<BUILD_INTERFACE:([^>]*)>.*" "\\1" vulkan_include_dir "${vulkan_include_dir}")
endif()
set(header ${vulkan_include_dir}/vulkan/vulkan_core.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(READ ${header} text)

# Commands that begin with one of these words give the GPU no work, so the layer need not see them.
set(state_words Bind Set Push InsertDebugUtilsLabel DebugMarker)
list(JOIN state_words | state_pattern)
list(JOIN state_words "\", \"" state_strings)
set(own_pattern "(Begin|End)(Render|DebugUtilsLabel)|NextSubpass|ExecuteCommands")

set(commands "")
string(REGEX MATCHALL "typedef void \\(VKAPI_PTR \\*PFN_vkCmd[^;]*" prototypes "${text}")
foreach(prototype ${prototypes})
    string(REGEX MATCH "PFN_vkCmd([A-Za-z0-9]+)\\)(.*)" parts "${prototype}")
    set(name ${CMAKE_MATCH_1})
    set(parameters ${CMAKE_MATCH_2})
    if(name MATCHES "^(${state_pattern}|${own_pattern})")
        continue()
    elseif(name MATCHES "^Draw")
        set(kind DRAW)
    elseif(name MATCHES "^(Dispatch|TraceRays)")
        set(kind DISPATCH)
    else()
        set(kind WORK)
    endif()
    string(REGEX REPLACE "[^(,]*[ *]([A-Za-z0-9]+)([,)])" "\\1\\2" arguments "${parameters}")
    string(APPEND commands " \\\n    ${kind}(Cmd${name}, ${parameters}, ${arguments})")
endforeach()

# A struct and its VkStructureType have the same letters and digits. The list has the number, since the names of
# provisional types are hidden.
string(REGEX MATCHALL "VK_STRUCTURE_TYPE_[A-Z0-9_]+ = [0-9]+" types "${text}")
foreach(type ${types})
    string(REGEX REPLACE "VK_STRUCTURE_TYPE|_| =.*" "" letters ${type})
    string(REGEX MATCH "[0-9]+$" type_of_VK${letters} ${type})
endforeach()
set(structs "")
string(REGEX MATCHALL "typedef struct Vk[A-Za-z0-9]+ {" definitions "${text}")
foreach(definition ${definitions})
    string(REGEX MATCH "Vk[A-Za-z0-9]+" name ${definition})
    string(TOUPPER ${name} letters)
    if(DEFINED type_of_${letters})
        string(APPEND structs " \\\n    X(${type_of_${letters}}, ${name})")
    endif()
endforeach()

file(CONFIGURE OUTPUT vulkan_lists.h @ONLY CONTENT [[
/* Written by lists.cmake. */
#define STATE_WORDS "@state_strings@"
#define WORK_COMMANDS(DRAW, DISPATCH, WORK)@commands@
#define CHAINED_STRUCTS(X)@structs@
]])
