gpulap_add_test(model SOURCES test_model.c engine.c script.c predict.c compare.c LIBRARIES gpulap_mock LABELS unit threads)
