# Hot keys and advice.

$(eval $(call check_program,samples))
SUITES += test-samples
SANITIZED += test-samples
