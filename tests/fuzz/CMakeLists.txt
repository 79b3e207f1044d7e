add_library(fuzz_harness STATIC case.cpp check.cpp direct_runner.cpp guarded_buffer.cpp
  pipelines.cpp random.cpp schedules.cpp shrink.cpp)
target_include_directories(fuzz_harness PUBLIC ..)
target_link_libraries(fuzz_harness PUBLIC tw_driver tw_text)
target_compile_options(fuzz_harness PRIVATE -O1)

add_executable(tilewright_fuzz main.cpp)
target_link_libraries(tilewright_fuzz PRIVATE fuzz_harness)
add_test(NAME Fuzz.CompiledCodeAgreesWithTheInterpreter COMMAND tilewright_fuzz 1 100)

add_executable(test_fuzz regression_test.cpp)
target_link_libraries(test_fuzz PRIVATE fuzz_harness GTest::gmock_main)
target_compile_options(test_fuzz PRIVATE -O0)
gtest_discover_tests(test_fuzz DISCOVERY_MODE PRE_TEST)
