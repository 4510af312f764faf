target_link_libraries(gpulap-bench PRIVATE gpulap_scene)
