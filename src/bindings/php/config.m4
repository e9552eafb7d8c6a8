dnl The build for phpize, which PIE and docker-php-ext-install run. It is not at the top of the
dnl project, where it would overwrite the Makefile. PIE requires the file to be named after the
dnl module, so this installs apcu.so, in the place of APCu's.

PHP_ARG_ENABLE([apcu], [whether to enable larder in place of APCu],
  [AS_HELP_STRING([--enable-apcu], [Enable larder in place of APCu])], [yes])

if test "$PHP_APCU" != no; then
  AS_CASE([$host_os], [linux*], [], [AC_MSG_ERROR([larder runs on Linux only: use APCu here])])

  LARDER_ROOT=$(cd -P "$abs_srcdir" && cd ../../.. && pwd)
  AS_IF([test ! -f "$LARDER_ROOT/include/larder.h"],
    [AC_MSG_ERROR([this folder needs the rest of larder: build it where it is, in src/bindings/php])])

  larder_missing=
  AC_CHECK_HEADERS([linux/futex.h urcu/uatomic.h bsd/sys/queue.h xxhash.h lz4.h], [],
    [larder_missing="$larder_missing $ac_header"])
  AS_IF([test -n "$larder_missing"], [AC_MSG_ERROR([larder needs$larder_missing
On Debian: apt-get install liburcu-dev libbsd-dev libxxhash-dev liblz4-dev
On Alpine: apk add linux-headers userspace-rcu-dev libbsd-dev xxhash-dev lz4-dev])])

  dnl The project's Makefile builds the library: see Makefile.frag.
  LARDER_BUILD=$abs_builddir/build/larder
  APCU_SHARED_DEPENDENCIES=$LARDER_BUILD/lib/liblarder.a
  larder_libs=$($SED -n 's/^LIB_LIBS := //p' "$LARDER_ROOT/src/rules.mk")
  APCU_SHARED_LIBADD="$APCU_SHARED_DEPENDENCIES $larder_libs -Wl,--exclude-libs,ALL,-z,nodelete"
  PHP_SUBST([LARDER_ROOT])
  PHP_SUBST([LARDER_BUILD])
  PHP_SUBST([APCU_SHARED_DEPENDENCIES])
  PHP_SUBST([APCU_SHARED_LIBADD])

  larder_sources=$(cd "$abs_srcdir" && echo *.c)
  PHP_NEW_EXTENSION([apcu], [$larder_sources], [$ext_shared], [],
    [-std=gnu11 -D_GNU_SOURCE -I$LARDER_ROOT/include -fvisibility=hidden -fno-plt])
  PHP_ADD_MAKEFILE_FRAGMENT
fi
