# `make test-sanitize`: the unit and replay suites under ASan and UBSan, in a build folder of their own.
SANITIZE_FLAGS := -O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: test-sanitize
test-sanitize:
	$(Q)UBSAN_OPTIONS=print_stacktrace=1 $(MAKE) test-suites BUILD=$(BUILD)/sanitize UNITY=1 \
	  CXXFLAGS='$(SANITIZE_FLAGS)'
