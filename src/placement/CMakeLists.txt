executor_add_module(placement
    reservation.cpp chooser.cpp coherence.cpp coherent_buffer.cpp explain.cpp placed_job.cpp placer.cpp site.cpp
    space.cpp submit.cpp)
target_link_libraries(executor_placement PUBLIC executor_facade)
# A decision is many small calls, which position-independent code would otherwise not inline. Packing their small
# results into vectors stalls on the stores before it.
target_compile_options(executor_placement PRIVATE -fno-semantic-interposition -fno-tree-slp-vectorize)
