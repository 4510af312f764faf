# A copy of gpulap's source, from C++11, with the loader. It also checks that gpulap leaves its host project alone.
cmake_minimum_required(VERSION 3.21)
project(consumer C CXX)

find_package(Vulkan REQUIRED)
find_package(Threads REQUIRED)

function(list_cmake_settings result)
    get_cmake_property(names CACHE_VARIABLES)
    list(FILTER names INCLUDE REGEX "^(CMAKE|CPACK|BUILD)_")
    foreach(name ${names})
        list(APPEND settings "${name}=$CACHE{${name}}")
    endforeach()
    set(${result} "${settings}" PARENT_SCOPE)
endfunction()

# The targets that build something.
function(list_targets folder result)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target ${targets})
        get_target_property(type ${target} TYPE)
        if(type STREQUAL INTERFACE_LIBRARY)
            list(REMOVE_ITEM targets ${target})
        endif()
    endforeach()
    get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
    foreach(child ${children})
        list_targets(${child} more)
        list(APPEND targets ${more})
    endforeach()
    set(${result} "${targets}" PARENT_SCOPE)
endfunction()

# The library inherits these, and must work in spite of them. The consumer is C++, so it still times its frame.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-DGPULAP_DISABLE;-ffast-math>")

list_cmake_settings(before)
add_subdirectory(${GPULAP_SOURCE} gpulap)
list_cmake_settings(changed)

file(CONFIGURE OUTPUT has_nan.c CONTENT "_Static_assert(!__FINITE_MATH_ONLY__, \"the library has no NaN\");\n")
target_sources(gpulap PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/has_nan.c)

list(REMOVE_ITEM changed ${before})
list(FILTER changed EXCLUDE REGEX "^CMAKE_PROJECT_VERSION") # project() itself does this where the host has no version
list_targets(${GPULAP_SOURCE} targets)
if(changed OR NOT targets STREQUAL "gpulap;gpulap-auto")
    message(FATAL_ERROR "As a subproject gpulap set \"${changed}\", and has the targets \"${targets}\"")
endif()

add_executable(consumer ../time_a_frame.c)
set_source_files_properties(../time_a_frame.c PROPERTIES LANGUAGE CXX)
set_target_properties(consumer PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)
target_link_libraries(consumer PRIVATE gpulap::gpulap Vulkan::Vulkan)

add_executable(auto_consumer ../time_a_frame.c)
set_target_properties(auto_consumer PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)
target_compile_definitions(auto_consumer PRIVATE USE_AUTO)
target_link_libraries(auto_consumer PRIVATE gpulap::auto Vulkan::Vulkan)
