add_subdirectory(core)
add_subdirectory(cuda)
add_subdirectory(io)
add_subdirectory(ising)
