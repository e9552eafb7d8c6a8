# Hashes, lists, sets and sorted sets, through the public calls.

$(eval $(call check_program,collections))
SUITES += test-collections
SANITIZED += test-collections
