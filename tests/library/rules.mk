# The library, through its public calls.

$(eval $(call check_program,library))
SUITES += test-library
CHECKS += test-library
SANITIZED += test-library
