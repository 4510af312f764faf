find_package(Threads REQUIRED)

# The library needs the headers alone, never the loader.
find_path(GPULAP_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include Include)
if(NOT TARGET Vulkan::Headers AND NOT GPULAP_VULKAN_INCLUDE_DIR)
    message(FATAL_ERROR "Vulkan-Headers not found: install them (libvulkan-dev) or set GPULAP_VULKAN_INCLUDE_DIR")
endif()

# Undoes two flags that an engine may set for its whole build. The sources must define the functions that
# GPULAP_DISABLE hides, and they hold what is unknown as NaN, which -ffast-math assumes away.
add_compile_options(-UGPULAP_DISABLE)
if(NOT MSVC)
    add_compile_options(-fno-finite-math-only)
endif()

# gpulap_add_library(name [STATIC | SHARED]): the benchmark builds a second one, to compare the two kinds.
function(gpulap_add_library name)
    set(patterns base os model vulkan core cpu memory monitor stats pacing capture formats sinks track auto)
    list(TRANSFORM patterns REPLACE .+ "${PROJECT_SOURCE_DIR}/src/\\0/*.c")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})

    add_library(${name} ${ARGN} ${sources})
    gpulap_configure(${name})
    set_target_properties(${name} PROPERTIES
        C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON
        VERSION ${PROJECT_VERSION} SOVERSION 1)
    target_include_directories(${name}
        PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE ${PROJECT_SOURCE_DIR}/src)
    if(TARGET Vulkan::Headers)
        target_link_libraries(${name} PUBLIC $<BUILD_INTERFACE:Vulkan::Headers>)
    else()
        target_include_directories(${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${GPULAP_VULKAN_INCLUDE_DIR}>)
    endif()
    target_compile_definitions(${name} PRIVATE GPULAP_BUILDING)
    get_target_property(type ${name} TYPE)
    if(type STREQUAL SHARED_LIBRARY)
        target_compile_definitions(${name} PUBLIC GPULAP_SHARED)
    endif()
    target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} $<$<BOOL:${UNIX}>:m>)
endfunction()

gpulap_add_library(gpulap)
add_library(gpulap::gpulap ALIAS gpulap)

# gpulap_add_source_target(name): gpulap::name has whatever links it compile gpulap_name.cpp. Engines build ImGui and
# Tracy themselves, each in a version and with options of their own, so no prebuilt library would match.
function(gpulap_add_source_target name)
    add_library(gpulap-${name} INTERFACE)
    add_library(gpulap::${name} ALIAS gpulap-${name})
    target_sources(gpulap-${name} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/gpulap_${name}.cpp>)
    target_link_libraries(gpulap-${name} INTERFACE gpulap)
    if(GPULAP_INSTALL)
        set(folder ${CMAKE_INSTALL_DATADIR}/gpulap)
        target_sources(gpulap-${name} INTERFACE $<INSTALL_INTERFACE:${folder}/gpulap_${name}.cpp>)
        set_target_properties(gpulap-${name} PROPERTIES EXPORT_NAME ${name})
        install(TARGETS gpulap-${name} EXPORT gpulap)
        install(FILES gpulap_${name}.cpp DESTINATION ${folder})
    endif()
endfunction()

# Each program and optional target has a folder with a CMakeLists.txt of its own, which says when it is built.
gpulap_add_folders(exports)
