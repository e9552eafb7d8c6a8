# The library, through its public calls.

$(eval $(call check_program,library))
SUITES += test-library
# It takes the longest, so it starts first.
CHECKS := test-library $(CHECKS)
SANITIZED += test-library
