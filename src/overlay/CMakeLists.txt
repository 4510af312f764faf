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

gpulap_add_source_target(overlay)
