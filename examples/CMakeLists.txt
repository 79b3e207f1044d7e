add_executable(tilewright_demo sharpen.cpp test_card.cpp)
target_link_libraries(tilewright_demo PRIVATE tw_frontend_api tw_files)
set_target_properties(tilewright_demo PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
