add_library(fuzz_harness STATIC automatic.cpp c_function.cpp calls.cpp check.cpp contractions.cpp
  coverage.cpp draft.cpp expressions.cpp guarded_buffer.cpp iterations.cpp load_c.cpp
  loop_writer.cpp pipelines.cpp random.cpp register_tiles.cpp schedules.cpp scratch.cpp shrink.cpp
  staging.cpp trial.cpp updates.cpp)
target_include_directories(fuzz_harness PUBLIC ..)
target_link_libraries(fuzz_harness PUBLIC tw_driver tw_text ${CMAKE_DL_LIBS})
target_link_options(fuzz_harness PUBLIC "LINKER:--wrap=tw_scratch_acquire,--wrap=tw_scratch_release")
# The linker wraps only calls from one object to another.
set_target_properties(tw_runtime PROPERTIES UNITY_BUILD OFF)

add_executable(tilewright_fuzz main.cpp)
target_link_libraries(tilewright_fuzz PRIVATE fuzz_harness)
tilewright_use_precompiled(common_headers fuzz_harness tilewright_fuzz)
add_test(NAME Fuzz.CompiledCodeAgreesWithTheInterpreter COMMAND tilewright_fuzz 1 200 --cover)
# The cost makes this, the longest test, start first.
set_tests_properties(Fuzz.CompiledCodeAgreesWithTheInterpreter PROPERTIES COST 1000)
add_test(NAME Fuzz.AutomaticSchedulesAgreeWithTheInterpreter
  COMMAND tilewright_fuzz 1001 45 --automatic --calls 8)
add_test(NAME Fuzz.StagedContractionsAgreeWithTheInterpreter
  COMMAND tilewright_fuzz 1 12 --contractions --calls 6)
add_test(NAME Fuzz.AutomaticContractionsAgreeWithTheInterpreter
  COMMAND tilewright_fuzz 1001 32 --contractions --automatic --calls 5)
add_test(NAME Fuzz.CSourceAgreesWithTheInterpreterUnderGcc
  COMMAND tilewright_fuzz 1 12 --calls 8 --c "cc -std=c99 -O2 -march=native -fopenmp")
add_test(NAME Fuzz.CSourceAgreesWithTheInterpreterUnderClang
  COMMAND tilewright_fuzz 13 12 --calls 8 --c "${TILEWRIGHT_CLANG} -x c -O2 -march=native")
add_test(NAME Fuzz.IterationsAgreeWithTheInterpreter
  COMMAND tilewright_fuzz 1 16 --iterations --calls 6)

foreach(target arm-64-linux hexagon-32-noos-hvx host-hvx)
  add_test(NAME Fuzz.AgreesWithTheInterpreterOn/${target}
    COMMAND tilewright_fuzz 200 20 --calls 6 --target ${target})
endforeach()

add_executable(tilewright_fuzz_plans plans_main.cpp)
target_link_libraries(tilewright_fuzz_plans PRIVATE fuzz_harness)
tilewright_use_precompiled(common_headers tilewright_fuzz_plans)
add_test(NAME Fuzz.PlansAgreeWithTheInterpreter COMMAND tilewright_fuzz_plans 1 150)

if(TILEWRIGHT_CLI)
  add_executable(tilewright_fuzz_nests nests.cpp nests_main.cpp)
  target_link_libraries(tilewright_fuzz_nests PRIVATE fuzz_harness tw_frontend_c)
  tilewright_use_precompiled(common_headers tilewright_fuzz_nests)
  add_test(NAME Fuzz.OptimisedNestsAgreeWithTheirOriginals COMMAND tilewright_fuzz_nests 1000 40)

  add_executable(tilewright_fuzz_readers EXCLUDE_FROM_ALL readers.cpp)
  target_link_libraries(tilewright_fuzz_readers PRIVATE tw_files tw_frontend_onnx)
  target_link_options(tilewright_fuzz_readers PRIVATE -fsanitize=fuzzer)
endif()

add_executable(test_fuzz from_text_test.cpp regression_test.cpp)
target_link_libraries(test_fuzz PRIVATE fuzz_harness tw_frontend_api GTest::gmock_main)
tilewright_test_code(test_fuzz)
gtest_discover_tests(test_fuzz DISCOVERY_MODE PRE_TEST)
