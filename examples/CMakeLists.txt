# The examples, and the Vulkan bootstrap that they share with the driver tests and the benchmark.
find_package(Vulkan QUIET)
find_program(GPULAP_GLSLANG NAMES glslangValidator glslang HINTS ENV VULKAN_SDK PATH_SUFFIXES bin Bin)

set(missing)
if(NOT TARGET Vulkan::Vulkan)
    list(APPEND missing "the Vulkan loader (libvulkan-dev)")
endif()
if(NOT GPULAP_GLSLANG)
    list(APPEND missing "glslangValidator (glslang-tools)")
endif()
if(missing)
    list(JOIN missing " and " missing)
    message(STATUS "gpulap: not building the examples or anything else that runs on a driver: install ${missing}")
    return()
endif()

gpulap_add_folders(common vma)
