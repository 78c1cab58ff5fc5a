# 'make tidy/FILE' runs clang-tidy on a file, with the flags that it is built with.

TIDY = clang-tidy --quiet $< -- -Itests -Itests/programs -fno-caret-diagnostics
tidy/src/%: TIDY += $(WARNINGS)
tidy/examples/mpi/% tidy/tests/hosts/%: TIDY += $(patsubst -I%,-isystem %,$(shell mpicc.openmpi --showme:compile))

tidy/%.c: %.c
	@$(TIDY) $(LANGUAGE) -DSOURCE_DIRECTORY='""' -DBUILD_DIRECTORY='""'

tidy/%.cc: %.cc
	@$(TIDY) $(filter-out -std=%,$(LANGUAGE)) -std=gnu++17
