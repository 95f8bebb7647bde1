set(sources cuda_driver.cpp engine.cpp graph.cpp ledger.cpp memory.cpp model_keeper.cpp pinning.cpp quota.cpp
            recording.cpp starpu_session.cpp starpu_task.cpp task.cpp team.cpp tile.cpp
            tile_interface.cpp topology.cpp network.cpp post.cpp)
list(APPEND sources affinity.cpp exit.cpp)
set(libraries StarPU::StarPU PkgConfig::hwloc fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
if(STARLING_CUDA)
  list(APPEND sources caller_stream.cpp cuda_check.cpp cuda_memory.cpp cuda_worker.cpp
                      early_rows.cpp gpu_memory.cpp gpus.cpp hold_back.cu kernel_probe.cu pulse.cpp
                      spill.cpp staging.cpp transfer.cpp)
  list(APPEND libraries CUDA::cudart CUDA::cublas CUDA::cusolver CUDA::cusparse)
else()
  list(APPEND sources no_cuda.cpp)
endif()
starling_layer(runtime SOURCES ${sources} USES perfmodels LIBRARIES ${libraries})
if(STARLING_INSTALLED_STARPU)
  target_compile_definitions(starling_runtime PRIVATE
    STARLING_STARPU_SAMPLER="${STARLING_STARPU_SAMPLER}")
endif()
target_compile_definitions(starling_runtime PRIVATE STARLING_MPI=$<TARGET_EXISTS:StarPU::MPI>)

# libstarling finds it from its own place, in the build tree as in an installed one.
if(TARGET StarPU::MPI)
  add_library(starling_mpi MODULE mpi_network.cpp)
  starling_may_include(starling_mpi runtime perfmodels)
  target_link_libraries(starling_mpi PRIVATE StarPU::MPI)
  set_target_properties(starling_mpi PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/starling")
  add_dependencies(starling starling_mpi)
endif()
