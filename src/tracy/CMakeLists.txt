# The function is in ../overlay.
gpulap_add_source_target(tracy)
