set(sources affinity.cpp engine.cpp exit.cpp guest.cpp memory/memory.cpp memory/pinning.cpp
            memory/tile.cpp memory/tile_interface.cpp model_keeper.cpp mpi/network.cpp
            mpi/tile_exchange.cpp quota.cpp recording.cpp starpu_session.cpp tasks/graph.cpp
            tasks/ledger.cpp tasks/starpu_task.cpp tasks/task.cpp tasks/team.cpp topology.cpp
            cuda/cuda_driver.cpp)
set(libraries StarPU::StarPU PkgConfig::hwloc fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
if(STARLING_CUDA)
  list(APPEND sources cuda/caller_stream.cpp cuda/cuda_check.cpp cuda/cuda_memory.cpp
                      cuda/cuda_worker.cpp cuda/early_rows.cpp cuda/gpu_memory.cpp cuda/gpus.cpp
                      cuda/mirrors.cpp cuda/peer_transfer.cpp cuda/pulse.cpp cuda/spill.cpp
                      cuda/staging.cpp cuda/transfer.cpp cuda/hold_back.cu cuda/kernel_probe.cu)
  list(APPEND libraries CUDA::cudart CUDA::cublas CUDA::cusolver CUDA::cusparse)
else()
  list(APPEND sources cuda/no_cuda.cpp)
endif()
starling_layer(runtime SOURCES ${sources} USES perfmodels LIBRARIES ${libraries})
if(STARLING_INSTALLED_STARPU)
  target_compile_definitions(starling_runtime PRIVATE
    STARLING_STARPU_SAMPLER="${STARLING_STARPU_SAMPLER}")
endif()
target_compile_definitions(starling_runtime PRIVATE STARLING_MPI=$<TARGET_EXISTS:StarPU::MPI>)

# libstarling finds it from its own place, in the build tree as in an installed one.
if(TARGET StarPU::MPI)
  add_library(starling_mpi MODULE mpi/mpi_network.cpp)
  starling_may_include(starling_mpi runtime perfmodels)
  target_link_libraries(starling_mpi PRIVATE StarPU::MPI)
  set_target_properties(starling_mpi PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/starling")
  add_dependencies(starling starling_mpi)
endif()
