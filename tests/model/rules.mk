# Every interleaving of a model of the index's protocol: see README.md. BIG=1 adds scenarios that need
# 2 GB, STATES=1 prints how many states each has, and TRACE=GUARD what goes wrong without a guard.

$(eval $(call check_program,model))
SUITES += test-model
