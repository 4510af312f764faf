gpulap_add_test(stats SOURCES test_stats.c LABELS unit threads)
gpulap_add_test(stats_under_budget SOURCES test_under_budget.c LIBRARIES gpulap_mock LABELS unit)
