# The toolchains of the runners that tests/runners starts. Go, Rust, a JDK and a C compiler are taken as installed.
packages=()
command -v mvn >/dev/null || packages+=(maven)
command -v cmake >/dev/null || packages+=(cmake)
[ -x /usr/bin/python3.11 ] || packages+=(python3.11)
command -v rspec >/dev/null || packages+=(ruby-rspec)
command -v phpunit >/dev/null || packages+=(phpunit)
if [ ${#packages[@]} -gt 0 ]; then
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
fi

# Debian's Gradle is older than the JUnit Platform's support.
if ! command -v gradle >/dev/null; then
    gradle_home="${XDG_CACHE_HOME:-$HOME/.cache}/assertiva-ci/gradle"
    [ -x "$gradle_home/bin/gradle" ] || micromamba create -q -y -p "$gradle_home" -c conda-forge --no-deps gradle=9.3
    export PATH="$PATH:$gradle_home/bin"
fi
