# algorithms.cpp is compiled twice: first to print its schedules, and then with those pasted in.
add_executable(print_schedules print_schedules.cpp algorithms.cpp)
target_include_directories(print_schedules PRIVATE ../..)
target_link_libraries(print_schedules PRIVATE tw_frontend_api)
target_compile_options(print_schedules PRIVATE -O0)

set(schedules stencils.inc sums.inc histogram.inc scans.inc directives.inc)
list(TRANSFORM schedules PREPEND "${CMAKE_CURRENT_BINARY_DIR}/schedules/")
add_custom_command(OUTPUT ${schedules}
  COMMAND print_schedules "${CMAKE_CURRENT_BINARY_DIR}/schedules" DEPENDS print_schedules)
add_custom_target(pasted_schedules DEPENDS ${schedules})
add_dependencies(generated_headers pasted_schedules)

add_executable(test_pasted pasted_test.cpp algorithms.cpp)
add_dependencies(test_pasted pasted_schedules)
target_include_directories(test_pasted PRIVATE ../.. "${CMAKE_CURRENT_BINARY_DIR}/schedules")
target_link_libraries(test_pasted PRIVATE tw_frontend_api GTest::gmock_main)
tilewright_test_code(test_pasted)
gtest_discover_tests(test_pasted DISCOVERY_MODE PRE_TEST)
