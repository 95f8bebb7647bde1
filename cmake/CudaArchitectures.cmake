# Sets `variable` to the CMAKE_CUDA_ARCHITECTURES that suit this machine, or with `all` any machine.
# Each one costs a minute of compiling.
function(starling_cuda_architectures variable nvcc all)
  execute_process(COMMAND "${nvcc}" --list-gpu-code OUTPUT_VARIABLE listed)
  string(REGEX MATCHALL "[0-9]+" known "${listed}")
  list(FILTER known EXCLUDE REGEX "^[1-5][0-9]$")
  list(SORT known COMPARE NATURAL)

  if(all)
    # Machine code runs on later minor versions of its generation, so the first of each is enough.
    # PTX of the newest covers cards still to come.
    set(last_generation 0)
    foreach(number IN LISTS known)
      math(EXPR generation "${number} / 10")
      if(generation GREATER last_generation)
        list(APPEND chosen ${number}-real)
        set(last_generation ${generation})
        set(newest ${number})
      endif()
    endforeach()
    set(${variable} ${chosen} ${newest}-virtual PARENT_SCOPE)
    return()
  endif()

  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE cards RESULT_VARIABLE failed ERROR_QUIET TIMEOUT 60)
  if(failed)
    set(cards "")
  endif()
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${cards}")
  string(REPLACE "." "" cards "${cards}")
  set(chosen "")
  foreach(card IN LISTS cards)
    # The latest that the card can run. Its PTX comes too, for a card newer than the toolkit.
    set(best "")
    foreach(number IN LISTS known)
      if(number LESS_EQUAL card)
        set(best ${number})
      endif()
    endforeach()
    list(APPEND chosen ${best})
  endforeach()
  list(REMOVE_DUPLICATES chosen)
  if(NOT chosen)
    set(chosen 75-virtual)  # Every toolkit has it, and the driver compiles it for any later card.
  endif()
  set(${variable} ${chosen} PARENT_SCOPE)
endfunction()
