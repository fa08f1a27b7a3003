# shellcheck shell=bash
# Sourced by every script: finds the checkout, and installs what the machine lacks.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${RPMEM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rpmem-shuffle}
# The tested release of each supported Spark line, oldest first.
SPARK_VERSIONS=(3.5.10 4.0.5 4.1.4 4.2.1 4.3.0)

# refuse MESSAGE: for wrong usage.
refuse() {
  printf 'error: %s\n' "$*" >&2
  exit 2
}

# standard_options USAGE ARGUMENT...: answers --help and --version, wherever they stand, and exits.
standard_options() {
  local argument
  for argument in "${@:2}"; do
    case $argument in
      -h | --help) echo "$1" && exit ;;
      -V | --version) sed -n 's|^  <version>\(.*\)</version>|rpmem \1|p' "$ROOT/pom.xml" && exit ;;
    esac
  done
}

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# no_arguments USAGE ARGUMENT...: for a script that takes only the standard options.
no_arguments() {
  standard_options "$@"
  (($# == 1)) || refuse "unexpected argument '$2'"$'\n'"$1"
}

# need_packages NAME...: installs the Debian packages that are missing, or names them.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "This is not Debian or Ubuntu. Make sure that it has the equivalents of: $*"
    return
  fi
  local name missing=() sudo=()
  for name in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] ||
      missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    sudo=(sudo)
    sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; } ||
      die "packages are missing. Run: sudo apt-get install ${missing[*]}"
  fi
  say "Installing ${missing[*]}"
  mkdir -p "$CACHE"
  # The linters and the tests may both get here, and apt does not wait for itself.
  flock "$CACHE/apt.lock" "${sudo[@]}" apt-get update -qq >&2
  flock "$CACHE/apt.lock" "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

need_build_tools() {
  local packages=(g++ make cmake libfabric-dev libpmemobj-dev)
  if ! command -v javac >/dev/null; then
    packages+=(default-jdk-headless)
  fi
  command -v mvn >/dev/null || packages+=(maven)
  need_packages "${packages[@]}"
}

need_pip() { python3 -m pip --version >/dev/null 2>&1 || need_packages python3-pip; }

# pip_folder NAME PIP_ARGUMENT...: installs Python packages into a cache folder, and prints it.
pip_folder() {
  local folder=$CACHE/$1 partial
  shift
  if [[ ! -d $folder ]]; then
    need_pip
    say "Installing ${*: -1} into $folder"
    mkdir -p "$CACHE"
    partial=$(mktemp -d "$folder.XXXXXX")
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install -q --no-compile --no-cache-dir --target "$partial" "$@" >&2 ||
      { rm -rf "$partial" && die "pip could not install $*"; }
    mv -T "$partial" "$folder"
  fi
  printf '%s\n' "$folder"
}

host_release() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# debian_folder RELEASE ARCHITECTURE PACKAGE...: unpacks Debian's packages, with all that they need,
# into a cache folder, and prints it. An apt state of its own leaves the host as it is.
debian_folder() {
  local folder=$CACHE/debian-$1-$2 partial package mirror
  if [[ ! -d $folder ]]; then
    say "Unpacking ${*:3} into $folder"
    mkdir -p "$CACHE"
    partial=$(mktemp -d "$folder.XXXXXX")
    mkdir -p "$partial"/apt/{lists,archives}/partial
    touch "$partial/apt/status"
    # shellcheck disable=SC2016 # apt expands it.
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $(host_release)" | head -n 1)
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$partial/apt/list"
    local apt=(apt-get -qq -o "APT::Architecture=$2" -o "APT::Architectures=$2"
      -o "Dir::Etc::SourceList=$partial/apt/list" -o Dir::Etc::SourceParts=-
      -o "Dir::State::Lists=$partial/apt/lists" -o "Dir::State::status=$partial/apt/status"
      -o "Dir::Cache=$partial/apt" -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
    { "${apt[@]}" update && "${apt[@]}" install -y --download-only --no-install-recommends "${@:3}"; } >&2 ||
      { rm -rf "$partial" && die "apt's mirror does not serve Debian $1 for $2."; }
    for package in "$partial"/apt/archives/*.deb; do dpkg-deb -x "$package" "$partial"; done
    rm -r "$partial/apt"
    mv -T "$partial" "$folder"
  fi
  printf '%s\n' "$folder"
}

# conda_folder NAME ARGUMENT...: installs conda-forge's packages into a cache folder, and prints it.
conda_folder() {
  local folder=$CACHE/$1
  shift
  if [[ ! -e $folder/.complete ]]; then
    say "Installing $* into $folder"
    rm -rf "$folder"
    micromamba create -q -y -p "$folder" --override-channels -c conda-forge "$@" >&2 ||
      die "micromamba could not install $*"
    touch "$folder/.complete"
  fi
  printf '%s\n' "$folder"
}

# has_conda CHECK: fails, and says that CHECK is skipped, if conda_folder cannot work here.
has_conda() {
  command -v micromamba >/dev/null && return
  say "SKIPPED $1: it needs packages from conda-forge, and micromamba is not installed."
  return 1
}

# spark_home VERSION: installs Apache Spark's own PyPI build of that version, and prints its home.
spark_home() {
  local folder
  folder=$(pip_folder "spark-$1" --no-deps "pyspark==$1") || exit
  printf '%s\n' "$folder/pyspark"
}

# Sets SPARK_HOME to the newest supported Spark, unless the user has set it.
need_spark() {
  SPARK_HOME=${SPARK_HOME:-$(spark_home "${SPARK_VERSIONS[-1]}")}
  [[ -x $SPARK_HOME/bin/spark-submit ]] ||
    die "SPARK_HOME=$SPARK_HOME has no bin/spark-submit. Correct it, or unset it to have Spark installed."
  export SPARK_HOME
}

# need_s3 SPARK_HOME: installs an S3 server and that Spark's connector for it, and exports where
# they are. Amazon's libraries take up to 700 MB.
need_s3() {
  local hadoop jar jars=() libraries
  hadoop=$(basename "$1"/jars/hadoop-client-api-*.jar .jar)
  case ${hadoop##*-} in
    3.3.4) libraries=(com.amazonaws:aws-java-sdk-bundle:1.12.262) ;;
    3.5.0) libraries=(software.amazon.awssdk:bundle:2.35.4
      software.amazon.s3.analyticsaccelerator:analyticsaccelerator-s3:1.3.1) ;;
    *) die "S3 is set up only for Spark ${SPARK_VERSIONS[0]} and ${SPARK_VERSIONS[-1]}. Use one of those." ;;
  esac
  has_conda "all that needs S3" || return 0
  for jar in "org.apache.hadoop:hadoop-aws:${hadoop##*-}" "${libraries[@]}"; do
    jars+=("$(maven_jar "$jar")")
  done
  RPMEM_WEED=$(conda_folder seaweedfs seaweedfs=4)/bin/weed
  RPMEM_S3_JARS=$(IFS=: && echo "${jars[*]}")
  export RPMEM_WEED RPMEM_S3_JARS
}

# Puts promtool on the PATH. Its package is only unpacked: installing it would start a Prometheus.
need_promtool() {
  local folder=$CACHE/promtool partial
  ! command -v promtool >/dev/null && command -v apt-get >/dev/null || return 0
  if [[ ! -d $folder ]]; then
    say "Unpacking promtool into $folder"
    mkdir -p "$CACHE"
    partial=$(mktemp -d "$folder.XXXXXX")
    # Newer releases have split it from the prometheus package.
    (cd "$partial" && { apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus; } &&
      dpkg-deb --fsys-tarfile ./*.deb | tar -x --strip-components=3 ./usr/bin/promtool && rm ./*.deb) ||
      { rm -rf "$partial" && die "cannot download promtool. Run: sudo apt-get update"; }
    mv -T "$partial" "$folder"
  fi
  PATH=$PATH:$folder
}

jdk_home() {
  printf '%s\n' "${JAVA_HOME:-$(dirname "$(dirname "$(readlink -f "$(command -v javac)")")")}"
}

maven() { mvn -B -ntp -f "$ROOT/pom.xml" "$@"; }

# maven_jar GROUP:NAME:VERSION: downloads a library into the cache, and prints its path.
maven_jar() {
  local name=${1#*:}
  local jar=$CACHE/jars/${name/:/-}.jar
  [[ -f $jar ]] || maven -q -N dependency:copy -Dartifact="$1" -DoutputDirectory="$CACHE/jars" >&2 || exit
  printf '%s\n' "$jar"
}

junit_console() { maven_jar org.junit.platform:junit-platform-console-standalone:1.14.4; }

# fingerprint PATH...: prints a digest of the files under those paths.
fingerprint() { find "$@" -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum; }

# Compiles every module with its tests, unless no source has changed. Stages that run side by side
# rely on that: a second Maven could delete the classes that the first is running.
compile_tests() {
  local stamp=$ROOT/target/tests.sources sources
  sources=$(fingerprint "$ROOT"/{pom.xml,*/pom.xml,*/src,native/CMakeLists.txt})
  [[ $(cat "$stamp" 2>/dev/null) != "$sources" ]] || return 0
  need_build_tools
  maven -q test-compile dependency:build-classpath -Dmdep.outputFile=target/test-classpath >&2
  mkdir -p "$ROOT/target"
  printf '%s\n' "$sources" >"$stamp"
}

# test_class_path MODULE...: after compile_tests, prints what their tests need, one entry a line.
test_class_path() {
  local module
  for module in "$@"; do
    printf '%s\n' "$ROOT/$module"/target/{test-classes,classes} "$(<"$ROOT/$module/target/test-classpath")"
  done | tr : '\n' | awk 'NF && !seen[$0]++'
}

# archive_classes ARCHIVE COMMAND...: runs a JVM, and keeps the classes that it loaded for others to
# start from. Its status does not matter: a fault is for the tests to report.
archive_classes() {
  rm -f "$1"
  JDK_JAVA_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ArchiveClassesAtExit=$1" \
    timeout 300 "${@:2}" >"$1.log" 2>&1 || true
}

# After scripts/build, makes target/rpmem.jsa, with which the rpmem command starts a third sooner.
archive_rpmem_classes() {
  [[ $ROOT/dist/.sources -nt $ROOT/target/rpmem.jsa.log ]] || return 0
  mkdir -p "$ROOT/target/doctor"
  archive_classes "$ROOT/target/rpmem.jsa" "$ROOT/dist/bin/rpmem" doctor --host 127.0.0.1 \
    --provider tcp --pool-dir "$ROOT/target/doctor" --pool-size 16m
}
