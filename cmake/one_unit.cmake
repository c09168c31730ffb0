# Compiles the sources of each target as one file. It is for those whose time goes into the same large headers.
function(tulle_compile_as_one_unit)
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()
