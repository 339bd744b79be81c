# Read by CTest, which thereby lists each test function by itself: one that cannot run then shows as skipped, and
# hides no other.

# A program that is missing or cannot list its tests becomes one test that fails.
function(list_tests result name folder)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${folder} OUTPUT_VARIABLE lines RESULT_VARIABLE status ERROR_QUIET)
  string(REGEX MATCHALL "[^\n]+" lines "${lines}")
  if(NOT status EQUAL 0 OR NOT lines)
    add_test(${name}/listing ${ARGN})
    set_tests_properties(${name}/listing PROPERTIES WORKING_DIRECTORY ${folder} FAIL_REGULAR_EXPRESSION "^")
    set(lines "")
  endif()
  set(${result} ${lines} PARENT_SCOPE)
endfunction()

function(add_qt_tests name program folder)
  list_tests(functions ${name} ${folder} env QT_QPA_PLATFORM=offscreen ${program} -functions)
  foreach(function ${functions})
    string(REPLACE "()" "" function ${function})
    add_test(${name}/${function} ${program} ${function})
    set_tests_properties(${name}/${function} PROPERTIES
                         WORKING_DIRECTORY ${folder} ENVIRONMENT QT_QPA_PLATFORM=offscreen
                         SKIP_REGULAR_EXPRESSION "Totals: [0-9]+ passed, 0 failed, [1-9]")
  endforeach()
endfunction()

# Further arguments are the tests' environment.
function(add_python_tests name python folder)
  list_tests(tests ${name} ${folder} ${python} -B ${folder}/../list_tests.py)
  foreach(test ${tests})
    string(REGEX REPLACE "^test_([^.]+)\\.[^.]+\\.test_(.+)" "${name}/\\1/\\2" title ${test})
    add_test(${title} ${python} -B -m unittest -v ${test})
    set_tests_properties(${title} PROPERTIES WORKING_DIRECTORY ${folder} ENVIRONMENT "${ARGN}"
                                             SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
    # These train on every core.
    if(name STREQUAL peers)
      set_tests_properties(${title} PROPERTIES RUN_SERIAL ON)
    endif()
  endforeach()
endfunction()
