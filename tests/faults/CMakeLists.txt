add_library(faulty_driver SHARED faulty_driver.cpp)
target_link_libraries(faulty_driver PRIVATE ${CMAKE_DL_LIBS})
