file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
add_executable(core_tests ${sources})
target_link_libraries(core_tests PRIVATE tl_core tl_test_support opencv GTest::gmock GTest::gtest_main)

add_test(NAME core COMMAND core_tests --gtest_filter=-*Conformance*:PublicVectors.*:HugeTensor.*)
add_test(NAME huge_tensor COMMAND core_tests --gtest_filter=HugeTensor.*)
add_test(NAME public_vectors COMMAND core_tests --gtest_filter=PublicVectors.*)
set_tests_properties(public_vectors PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")

# Mesa's driver, as a CPU and as a GPU, on the operations whose kernels it has got wrong.
foreach(type cpu gpu)
    add_test(NAME rusticl_${type} COMMAND core_tests
        --gtest_filter=Each/Conformance.DeviceAgreesWithReference/lut*:*Reference/filter:DenseFilter*:FusionConformance.Steps*)
    set_tests_properties(rusticl_${type} PROPERTIES COST 50
        ENVIRONMENT "RUSTICL_ENABLE=llvmpipe;RUSTICL_DEVICE_TYPE=${type};TL_TEST_DEVICE=llvmpipe")
endforeach()

# Building programs takes most of the time and one core, so the conformance test runs in shards.
find_program(OCLGRIND oclgrind)
foreach(shard 0 1 2)
    add_test(NAME conformance_${shard} COMMAND core_tests --gtest_filter=*Conformance*)
    # Oclgrind takes five minutes for each, so all but the first wait for `scripts/test -C long`.
    if(shard GREATER 0)
        set(only_when CONFIGURATIONS long)
    endif()
    # It reports a bad access or a race, and carries on.
    add_test(NAME oclgrind_${shard} ${only_when}
        COMMAND ${OCLGRIND} --data-races --check-api $<TARGET_FILE:core_tests> --gtest_filter=*Conformance*)
    set_tests_properties(oclgrind_${shard} PROPERTIES FAIL_REGULAR_EXPRESSION "Kernel: |Oclgrind - |OCLGRIND FATAL")
    set_tests_properties(conformance_${shard} oclgrind_${shard} PROPERTIES
        ENVIRONMENT "GTEST_TOTAL_SHARDS=3;GTEST_SHARD_INDEX=${shard}" COST 100)
endforeach()
