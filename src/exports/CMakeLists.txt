# gpulap::auto. It is always static, since it must become a part of the program or library that calls Vulkan.
add_library(gpulap-auto STATIC exports.c)
add_library(gpulap::auto ALIAS gpulap-auto)
gpulap_configure(gpulap-auto)
set_target_properties(gpulap-auto PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON EXPORT_NAME auto)
target_include_directories(gpulap-auto PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gpulap-auto PUBLIC gpulap PRIVATE ${CMAKE_DL_LIBS})
if(UNIX AND NOT APPLE) # it is then linked even where the loader comes first, and leaves no name undefined
    target_link_options(gpulap-auto INTERFACE -Wl,-u,gpulap_exports_anchor)
endif()
