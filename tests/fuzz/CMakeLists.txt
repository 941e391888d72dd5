# Compiled in every build, so that the compiler and the linter see it.
add_library(tl_fuzz_targets OBJECT targets.cpp)
target_link_libraries(tl_fuzz_targets PUBLIC tl_core tl_test_support)
if(TENSORLOUPE_SANITIZERS MATCHES fuzzer-no-link)
    add_executable(fuzz_parser)
    target_link_libraries(fuzz_parser PRIVATE tl_fuzz_targets)
    target_link_options(fuzz_parser PRIVATE -fsanitize=fuzzer)
endif()
