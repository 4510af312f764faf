gpulap_add_test(budget SOURCES test_budget.c LIBRARIES gpulap_mock LABELS unit)
