# Defines gpulap::gpulap and gpulap::auto. The Vulkan headers are the engine's choice, so it does not bring any.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/gpulap-targets.cmake")
