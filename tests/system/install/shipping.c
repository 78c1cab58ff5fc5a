/* The ways that sect reaches a machine: a tarball, a clone, a package, a system-wide install. */
#include <unistd.h>

#include "config.h"
#include "support/make.h"

#define MAKE_DEB "DPKG_DEB_COMPRESSOR_TYPE=none " MAKE_FROM_BUILD "deb DIST_DIR=$PWD"
#define SYSTEM_WIDE "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin ./system_wide.sh "
#define TARBALL "sect-" SECT_VERSION ".tar.gz"

/* The bare preload must also find the sect that names the functions. */
#define PRELOAD_BY_NAME                                                                            \
    "SECT_OUTPUT=bare LD_PRELOAD=libsect.so $PROGRAMS/installed_user 50000 2>&1 | "                \
    "grep -w fill; "

/* Root needs its capabilities to become another user. */
static void prepare(void)
{
    keep_capabilities();
    if (geteuid() == 0 && run("setpriv --reuid=65534 test -x ${PWD%%/*}/").status)
        cr_skip_test("root cannot become a user who reaches TMPDIR here");
    run_ok("cp $SOURCE/tests/system/install/*.sh . &&"
           "cp $SOURCE/tests/programs/installed_user.c app.c");
}

TestSuite(install_shipping, .init = prepare);

static void require_own_system(void)
{
    if (geteuid() != 0)
        cr_skip_test("only root can install system-wide, even in a mount namespace");
    if (run(SYSTEM_WIDE "'test -x $BUILD/bin/sect'").status)
        cr_skip_test("overlays cannot be mounted in a mount namespace here");
}

static void require_package(void)
{
    require_program("dpkg-shlibdeps");
    outcome made = run(MAKE_DEB);
    if (strstr(made.err, "from no Debian package") &&
        strstr(run_ok("cat $BUILD/config.mk").out, "-L"))
        cr_skip_test("this build uses libraries that are not Debian's");
    cr_assert(made.status == 0 && !*made.err, "%s", made.err);
}

Test(install_shipping, tarball_is_reproducible_with_git_and_without)
{
    run_ok(MAKE "dist DIST_DIR=$PWD/first && (umask 077; tar -xf first/" TARBALL ")");
    run_ok("cd sect-*/ && ./configure --build-dir=elsewhere && touch elsewhere/junk.o &&"
           "TZ=Asia/Tokyo " MAKE_HERE "dist BUILD=elsewhere");
    run_ok("cmp first/" TARBALL " sect-*/elsewhere/" TARBALL);
    cr_assert_str_eq(run_ok("tar -tf first/" TARBALL " | cut -d / -f 1 | uniq").out,
                     "sect-" SECT_VERSION "\n");
}

/* The repository is made of the tarball, so that it holds today's source, and so that the tarball
 * is shown to be whole. */
Test(install_shipping, clone_builds_without_git_and_does_every_job_once_it_is_gone)
{
    require_program("git");
    run_ok(MAKE "dist DIST_DIR=$PWD && tar -xf " TARBALL " && cd sect-*/ &&"
                "export GIT_CONFIG_GLOBAL=/dev/null && git init -q && git add --force . &&"
                "git -c user.name=test -c user.email=test@example.invalid commit -q -m source &&"
                "git clone -q file://$PWD '../the clone'");
    run_ok("mkdir no-git && ln -s /bin/false no-git/git &&"
           "'the clone/configure' --prefix 'my prefix' CFLAGS=-O0");
    /* On a busy machine the build takes longer than one command may. */
    enum { TIMED_OUT = 124 };
    outcome built = {.status = TIMED_OUT};
    for (int turn = 0; turn < 20 && built.status == TIMED_OUT; turn++)
        built = run("PATH=$PWD/no-git:$PATH timeout 100 " MAKE_HERE "-C 'the clone' install");
    cr_assert_eq(built.status, 0, "%s", built.err);

    run_ok("rm -rf 'the clone' sect-*/ && mv 'my prefix' 'moved prefix' &&"
           "mkdir links && ln -s \"$PWD/moved prefix/bin/sect\" links");
    assert_contains(run_ok("PATH=$PWD/links:/usr/bin:/bin TMPDIR=$PWD "
                           "./jobs.sh \"-I$PWD/moved prefix/include\"")
                        .out,
                    "all jobs are done");
}

Test(install_shipping, package_depends_on_what_is_loaded_at_run_time)
{
    require_package();
    const char *depends = run_ok("dpkg-deb --field sect_*.deb Depends").out;
    assert_contains(depends, "libpfm4");
    assert_contains(depends, "libdwarf");
    if (*VALGRIND_LAUNCHER)
        run_ok("release=$(valgrind --version | grep -o '[0-9]*\\.[0-9]*' | head -n 1);"
               "dpkg-deb --field sect_*.deb Depends |"
               "grep -E \"valgrind \\(>= (.:)?$release\\), valgrind \\(<< \"");
    run_ok("mv sect_*.deb first && (umask 077; " MAKE_DEB ") && cmp first sect_*.deb");
    assert_contains(run_ok("dpkg-deb --extract first unpacked &&"
                           "PATH=$PWD/unpacked/usr/bin:/usr/bin:/bin "
                           "./jobs.sh -I$PWD/unpacked/usr/include")
                        .out,
                    "all jobs are done");
}

Test(install_shipping, package_does_every_job_without_the_build_and_is_removed_whole)
{
    require_own_system();
    require_package();
    outcome result =
        run_ok(SYSTEM_WIDE "'ours() { find layers/usr -ipath \"*sect*\" ! -type c; ldconfig -p | "
                           "grep libsect || true; };"
                           "dpkg --install sect_*.deb; dpkg --verify sect;" PRELOAD_BY_NAME
                           "mount -t tmpfs hidden $BUILD; PATH=/usr/bin:/bin ./jobs.sh;"
                           "dpkg --purge sect; echo \"left: [$(ours)]\"'");
    assert_contains(result.out, "all jobs are done");
    assert_contains(result.out, "left: []");
}

Test(install_shipping, make_install_tells_the_loader_and_so_does_uninstall)
{
    require_own_system();
    if (run("grep -rqx /usr/local/lib /etc/ld.so.conf*").status)
        cr_skip_test("the loader does not look in /usr/local/lib here");
    outcome result = run_ok(
        SYSTEM_WIDE "'" MAKE_FROM_BUILD "install PREFIX=/usr/local;" PRELOAD_BY_NAME MAKE_FROM_BUILD
                    "uninstall PREFIX=/usr/local;"
                    "echo left: $(ldconfig -p | grep -c /usr/local/lib/libsect)'");
    assert_contains(result.out, "left: 0\n");
}
