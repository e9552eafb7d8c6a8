# The disk tier, through the public calls, on a real disk that device.c can make slow or faulty.

$(eval $(call check_program,disk))
SUITES += test-disk
SANITIZED += test-disk
